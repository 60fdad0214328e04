import type { ActionSubresource, Resource, Verb } from "./resource.ts";
import { compareTexts } from "./text.ts";

/** What discovery shows of a resource. A custom one has this without loading its schema. */
export type ResourceSummary = Pick<
  Resource,
  | "group"
  | "version"
  | "apiVersion"
  | "kind"
  | "plural"
  | "singular"
  | "shortNames"
  | "categories"
  | "isNamespaced"
  | "verbs"
  | "actions"
  | "conversion"
> & {
  readonly subresources?: Readonly<Record<string, Pick<Partial<Resource>, "verbs">>>;
  readonly scale?: unknown;
  readonly definedBy?: unknown;
  /** Of a custom resource. A built-in one has this in its `conversion`. */
  readonly storageApiVersion?: string;
};

type Subresource = ActionSubresource & { readonly name: string };

const READ_AND_WRITE: readonly Verb[] = ["get", "patch", "update"];

/** In order of name, except that a custom resource has `status` first. */
export function subresourcesOf(resource: ResourceSummary): Subresource[] {
  const { apiVersion, kind, subresources = {}, scale, actions = {}, definedBy } = resource;
  const all = [
    ...Object.entries(subresources).map(([name, { verbs = READ_AND_WRITE }]) => ({ name, apiVersion, kind, verbs })),
    ...(scale ? [{ name: "scale", apiVersion: "autoscaling/v1", kind: "Scale", verbs: READ_AND_WRITE }] : []),
    ...Object.entries(actions).map(([name, action]) => ({ name, ...action })),
  ];
  return definedBy ? all : all.sort((a, b) => compareTexts(a.name, b.name));
}
