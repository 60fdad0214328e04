import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { canonical } from "../../machinery/shape.ts";
import type { GroupResource } from "../../machinery/status.ts";
import { type Key, keyOf } from "../../machinery/store/keys.ts";
import { records } from "./records.ts";

export const SEEDED = records("seeded");

/** The record that a resource's seeds have been written. */
export function seededKey({ group, plural }: GroupResource): Key {
  return keyOf(SEEDED, group, plural);
}

export function seedObjects(resource: Resource): KubeObject[] {
  return (resource.seeds?.() ?? []).map((seed) => canonical(resource, seed));
}
