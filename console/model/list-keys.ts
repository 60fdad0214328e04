// Which lists are merged item by item, and by which keys. The kind's OpenAPI schema says.
import type { Client, ResourceRef } from "../../client/index.ts";
import type { Json } from "../../machinery/json.ts";
import { deepEqual, isObject, valueAt } from "../../machinery/json.ts";
import { splitApiVersion } from "../../machinery/object.ts";

/** Gives the keys of the list at a path of field names: none for a set, and nothing for a list that is one value. */
export type ListKeys = (path: readonly string[]) => readonly string[] | undefined;

export function listKeysIn(document: Json, { apiVersion, kind }: Pick<ResourceRef, "apiVersion" | "kind">): ListKeys {
  const schemas = valueAt(document, ["components", "schemas"]);
  const wanted = [{ ...splitApiVersion(apiVersion), kind }];
  const root = Object.values(isObject(schemas) ? schemas : {}).find((schema) =>
    deepEqual(valueAt(schema, ["x-kubernetes-group-version-kind"]), wanted),
  );

  /** What a value's own fields are described by: the target of a reference, or a list's items. */
  function inner(schema: Json | undefined): Json | undefined {
    if (!isObject(schema)) return undefined;
    if (typeof schema.$ref === "string") return valueAt(document, schema.$ref.split("/").slice(1));
    const next = Array.isArray(schema.allOf) ? schema.allOf[0] : schema.items;
    return next ? inner(next) : schema;
  }

  return (path) => {
    const list = path.reduce(
      (schema, field) =>
        valueAt(inner(schema), ["properties", field]) ?? valueAt(inner(schema), ["additionalProperties"]),
      root,
    );
    if (!isObject(list)) return undefined;
    const [keys, key] = [list["x-kubernetes-list-map-keys"], list["x-kubernetes-patch-merge-key"]];
    if (Array.isArray(keys)) return keys.map(String);
    return typeof key === "string" ? [key] : list["x-kubernetes-list-type"] === "set" ? [] : undefined;
  };
}

export async function loadListKeys(client: Client, ref: ResourceRef): Promise<ListKeys> {
  const root = ref.apiVersion.includes("/") ? "apis" : "api";
  // Without the schema, each list counts as one field, which at worst reports a clash.
  return listKeysIn(await client.request<Json>(`/openapi/v3/${root}/${ref.apiVersion}`).catch(() => null), ref);
}
