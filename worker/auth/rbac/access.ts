/** Something that a user may be allowed to do: to a resource, or with `path`, at a URL that is none. */
export type Access = {
  readonly verb: string;
  readonly path?: string;
  readonly group?: string;
  readonly plural?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
};

export type Decision = { readonly isAllowed: boolean; readonly reason?: string };

export const MASTERS = "system:masters";

export function serviceAccountUsername(namespace: string, name: string): string {
  return `system:serviceaccount:${namespace}:${name}`;
}

export function serviceAccountGroups(namespace: string): string[] {
  return ["system:serviceaccounts", `system:serviceaccounts:${namespace}`];
}

/** `pods`, or `pods/log`. */
export function resourceOf({ plural = "", subresource }: Access): string {
  return subresource ? `${plural}/${subresource}` : plural;
}
