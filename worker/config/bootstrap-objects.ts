import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { canonical } from "../../machinery/shape.ts";
import type { GroupResource } from "../../machinery/status.ts";
import { type Key, keyOf } from "../../machinery/store/keys.ts";
import { records } from "../../machinery/store/records.ts";

export const BOOTSTRAPPED = records("seeded");

/** The record that a resource's bootstrap objects have been written. */
export function bootstrappedKey({ group, plural }: GroupResource): Key {
  return keyOf(BOOTSTRAPPED, group, plural);
}

export function bootstrapObjectsOf(resource: Resource): KubeObject[] {
  return (resource.bootstrapObjects?.() ?? []).map((seed) => canonical(resource, seed));
}
