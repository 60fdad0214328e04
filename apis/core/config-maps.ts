import { decodedLength } from "../../machinery/codecs/base64.ts";
import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, invalid } from "../../machinery/field-errors.ts";
import { byteLength } from "../../machinery/text.ts";
import { defineResource } from "../define.ts";
import type { ConfigMap } from "../generated/core.v1.ts";
import { validateFrozen, validateKeys, validateSize } from "./config-data.ts";

function* validate({ data = {}, binaryData = {} }: ConfigMap): FieldErrors {
  yield* validateKeys(data, "data");
  yield* validateKeys(binaryData, "binaryData");
  for (const key of Object.keys(binaryData))
    if (Object.hasOwn(data, key)) yield invalid(`data[${key}]`, key, "duplicate of key present in binaryData");
  // Kubernetes prints the path of the whole object as `[]`.
  yield* validateSize([...Object.values(data).map(byteLength), ...Object.values(binaryData).map(decodedLength)], "[]");
}

export const configMaps = defineResource<ConfigMap>({
  group: "",
  kind: "ConfigMap",
  names: { plural: "configmaps", short: ["cm"] },
  scope: "Namespaced",

  validate,
  validateUpdate: validateFrozen,

  columns: [
    column("Data", ({ data = {}, binaryData = {} }) => Object.keys(data).length + Object.keys(binaryData).length),
    age,
  ],
});
