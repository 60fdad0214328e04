import type { ObjectMeta } from "../machinery/generated/meta.v1.ts";
import type { KubeObject } from "../machinery/object.ts";

/** The least that the client needs of a kind's type. */
export type ApiObject = { apiVersion?: string; kind?: string; metadata: ObjectMeta };

/** Where a kind is served. */
export type ResourceRef<T extends ApiObject = KubeObject> = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly isNamespaced: boolean;
  /** Carries the type of the objects; never set. */
  readonly type?: T;
};

/** An object as a caller writes it: the server fills in whatever is left out. */
export type Input<T> = T extends readonly (infer Item)[]
  ? readonly Input<Item>[]
  : T extends object
    ? { [Key in keyof T]?: Input<T[Key]> }
    : T;

/** A merge patch, in which `null` removes a field. */
export type MergePatch<T> = T extends readonly unknown[]
  ? Input<T>
  : T extends object
    ? { [Key in keyof T]?: MergePatch<T[Key]> | null }
    : T;

/** An object's name, or an object that carries its name and namespace. */
export type Target = string | { metadata?: { name?: string; namespace?: string } };

/** A reference to a custom kind, namespaced unless it says otherwise. */
export function customResource<T extends ApiObject = KubeObject>(
  names: Pick<ResourceRef, "apiVersion" | "kind" | "plural"> & { isNamespaced?: boolean },
): ResourceRef<T> {
  return { ...names, isNamespaced: names.isNamespaced ?? true };
}

function groupVersionPath(apiVersion: string): string {
  return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
}

/** An empty name would address the whole collection, and dots its parent. */
export function segment(what: string, text: string | undefined): string {
  if (!text || text === "." || text === ".." || text.includes("/"))
    throw new TypeError(`invalid ${what} ${JSON.stringify(text ?? "")}: may not be empty, "." or "..", or contain "/"`);
  return encodeURIComponent(text);
}

export function collectionPath(ref: ResourceRef<ApiObject>, namespace: string | undefined): string {
  const scope = ref.isNamespaced && namespace !== undefined ? `/namespaces/${segment("namespace", namespace)}` : "";
  return `${groupVersionPath(ref.apiVersion)}${scope}/${ref.plural}`;
}

export function objectPath(ref: ResourceRef<ApiObject>, namespace: string, name: string | undefined): string {
  return `${collectionPath(ref, namespace)}/${segment("name", name)}`;
}

/** `namespace/name`, or the bare name outside namespaces. */
export function keyOf({ metadata: { namespace, name = "" } }: Pick<ApiObject, "metadata">): string {
  return namespace ? `${namespace}/${name}` : name;
}
