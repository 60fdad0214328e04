import type { GroupResource } from "../status.ts";

/** `group/plural/namespace/name`. No part holds a slash; the core group and a cluster's namespace are empty. */
export type Key = string;

export function resourcePrefix({ group, plural }: GroupResource): string {
  return `${group}/${plural}/`;
}

export function keyOf(resource: GroupResource, namespace: string, name: string): Key {
  return `${resourcePrefix(resource)}${namespace}/${name}`;
}

export function splitKey(key: Key): GroupResource & { namespace: string; name: string } {
  const [group = "", plural = "", namespace = "", name = ""] = key.split("/");
  return { group, plural, namespace, name };
}

/** The three prefixes that cover a key: its resource's, its namespace's and the key itself. */
export function prefixesOf(key: Key): [resource: string, namespace: string, key: Key] {
  const name = key.lastIndexOf("/");
  return [key.slice(0, key.lastIndexOf("/", name - 1) + 1), key.slice(0, name + 1), key];
}

/** The least text after every key that the prefix covers. The empty prefix covers all. */
export function endOf(prefix: string): string {
  if (prefix === "") return "\u{10ffff}";
  return prefix.endsWith("/") ? `${prefix.slice(0, -1)}0` : `${prefix}\u0001`;
}

/** The index entry of a value that only one object may have, such as a node port. */
export function uniqueEntry(resource: GroupResource, value: string): string {
  return `claim/${resourcePrefix(resource)}${value}`;
}

export const OWNER_INDEX = "owner/";

/** The index entry that every dependent of an object has. */
export function ownerEntry(uid: string): string {
  return `${OWNER_INDEX}${uid}/`;
}

/** Before an owner's index entry, it marks the dependents of an owner whose kind was not served. Both go together. */
export const AWAITING = "awaiting/";
