import type { KubeObject } from "../../machinery/object.ts";

/** What admission needs to know of a StorageClass or IngressClass to choose one for an object that names none. */
export type ClassView = { name: string; created: string; isDefault: boolean };

export function classView({ metadata }: KubeObject, ...markers: string[]): ClassView {
  return {
    name: metadata.name ?? "",
    created: metadata.creationTimestamp ?? "",
    isDefault: markers.some((marker) => metadata.annotations?.[marker] === "true"),
  };
}

/** Of several defaults the newest wins, and of those the first by name. */
export function defaultClassName(classes: Iterable<ClassView>): string | undefined {
  const outranks = (a: ClassView, b: ClassView): boolean =>
    a.created === b.created ? a.name < b.name : a.created > b.created;
  let best: ClassView | undefined;
  for (const candidate of classes) if (candidate.isDefault && (!best || outranks(candidate, best))) best = candidate;
  return best?.name;
}
