import type { FieldErrors } from "../machinery/field-errors.ts";
import type { KubeObject } from "../machinery/object.ts";
import type { Warn } from "../machinery/resource.ts";
import { customType } from "../machinery/schema/custom-type.ts";
import { withDefaults } from "../machinery/schema/defaults.ts";
import type { ObjectType } from "../machinery/schema/object-type.ts";
import type { Schema } from "../machinery/schema/schema.ts";
import { validateObject } from "../machinery/schema/validate-object.ts";
import { objectMetaType } from "./types.ts";

export interface SchemaStrategy<T> {
  readonly type: ObjectType<T>;
  defaults(object: T): T;
  validate(object: T, previous: T | undefined, warn?: Warn): FieldErrors;
}

/** What a structural schema, as a CRD would hold it, says of a kind. Spread it into `defineResource`. */
export function fromSchema<T extends KubeObject>(schema: Schema): SchemaStrategy<T> {
  return {
    type: customType<T>(schema, objectMetaType),
    defaults: (object) => withDefaults(schema, object),
    validate: (object, previous, warn) => validateObject(schema, object, previous, warn),
  };
}
