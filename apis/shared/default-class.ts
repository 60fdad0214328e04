import type { KubeObject } from "../../machinery/object.ts";

/** What admission needs to know of a StorageClass or IngressClass to choose one for an object that names none. */
export type ClassDigest = { name: string; created: string; isDefault: boolean };

export function classDigest({ metadata }: KubeObject, ...markers: string[]): ClassDigest {
  return {
    name: metadata.name ?? "",
    created: metadata.creationTimestamp ?? "",
    isDefault: markers.some((marker) => metadata.annotations?.[marker] === "true"),
  };
}

/** Of several defaults the newest wins, and of those the first by name. */
export function defaultClassName(classes: Iterable<ClassDigest>): string | undefined {
  const outranks = (a: ClassDigest, b: ClassDigest): boolean =>
    a.created === b.created ? a.name < b.name : a.created > b.created;
  let best: ClassDigest | undefined;
  for (const candidate of classes) if (candidate.isDefault && (!best || outranks(candidate, best))) best = candidate;
  return best?.name;
}
