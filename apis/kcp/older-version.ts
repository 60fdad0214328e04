import type { KubeObject } from "../../machinery/object.ts";
import type { Conversion, Resource } from "../../machinery/resource.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import { type Definition, defineResource } from "../define.ts";
import { fromSchema } from "../from-schema.ts";
import { structured } from "./fields.ts";
import { KCP_GROUP } from "./types.ts";

const STORED = `${KCP_GROUP}/v1alpha2`;

interface Versions<T> {
  readonly schema: Schema;
  readonly olderSchema: Schema;
  readonly rules: Parameters<typeof structured<T & KubeObject>>[1];
  toOlder(object: T): KubeObject;
  toNewer(object: KubeObject): KubeObject;
}

/** A kind that is stored as v1alpha2, and also served as v1alpha1. Its rules are written once, for the first. */
export function inBothVersions<T extends KubeObject>(
  definition: Omit<Definition<T>, "group">,
  { schema, olderSchema, rules, toOlder, toNewer }: Versions<T>,
): [newer: Resource<T>, older: Resource] {
  const conversion: Conversion = {
    home: { group: KCP_GROUP, plural: definition.names.plural },
    storageApiVersion: STORED,
    convert: (objects, apiVersion) =>
      objects.map((object) => {
        if (object.apiVersion === apiVersion) return object;
        return { ...(apiVersion === STORED ? toNewer(object) : toOlder(object as T)), apiVersion };
      }),
  };
  const shared = { ...definition, group: KCP_GROUP, conversion, requiresResourceVersion: true };
  const newer = defineResource<T>({ ...shared, version: "v1alpha2", ...structured(schema, rules) });
  const asNewer = (object: KubeObject): T => toNewer(object) as T;
  const older = defineResource<KubeObject>({
    ...(shared as Definition<KubeObject>),
    ...fromSchema(olderSchema),
    version: "v1alpha1",
    storedAs: newer,
    validate: structured(olderSchema, (object, previous) => rules(asNewer(object), previous && asNewer(previous)))
      .validate,
    configurationView: (object) => newer.configurationView?.(newer.type.conform(asNewer(object))) ?? null,
  });
  return [newer, older];
}

/** Whether a resource is any version of one of this group's kinds. */
export function isVersionOf({ group, plural }: Pick<Resource, "group" | "plural">, kind: Resource): boolean {
  return group === KCP_GROUP && plural === kind.plural;
}
