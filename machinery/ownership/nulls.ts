import { type FieldErrors, typeInvalid } from "../field-errors.ts";
import { isObject, type Json } from "../json.ts";
import type { KubeObject } from "../object.ts";
import type { Schema } from "../schema/schema.ts";
import { fieldOf, fieldSchema } from "../schema/walk.ts";
import type { Writer } from "./writer.ts";

/** Any other write to a custom resource drops the nulls that its schema does not allow; an apply is refused for them. */
export function forbiddenNulls(merged: KubeObject, { schema, resetFields }: Writer): FieldErrors {
  const ignored = new Set(resetFields.map((path) => path.join(".")));

  function* within(value: Json | undefined, shape: Schema | undefined, field: string): FieldErrors {
    if (!shape || ignored.has(field)) return;
    if (value === null && shape.type && !shape.nullable && shape.default == null) {
      yield typeInvalid(field, "null", `${field} in body must be of type ${shape.type}: "null"`);
    } else if (Array.isArray(value)) {
      for (const [index, item] of value.entries())
        if (item !== null) yield* within(item, shape.items, `${field}[${index}]`);
    } else if (isObject(value)) {
      const isResource = !field || shape["x-kubernetes-embedded-resource"];
      for (const name in value)
        if (!isResource || name !== "metadata")
          yield* within(value[name], fieldSchema(shape, name), fieldOf(field, name));
    }
  }
  return within(merged, schema, "");
}
