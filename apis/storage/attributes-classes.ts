import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, required } from "../../machinery/field-errors.ts";
import { defineResource } from "../define.ts";
import type { VolumeAttributesClass } from "../generated/storage.v1.ts";
import { provisionerName, validateParameters, validateUnchanged } from "./parameters.ts";

function* validate({ driverName, parameters }: VolumeAttributesClass): FieldErrors {
  yield* provisionerName(driverName, "driverName");
  yield* parameters
    ? validateParameters(parameters)
    : [required("parameters", "must contain at least one key/value pair")];
}

export const volumeAttributesClasses = defineResource<VolumeAttributesClass>({
  group: "storage.k8s.io",
  kind: "VolumeAttributesClass",
  names: { plural: "volumeattributesclasses", short: ["vac"] },
  scope: "Cluster",
  returnsDeleted: true,

  validate,
  validateUpdate: (next, previous) => validateUnchanged(next, previous, ["driverName", "parameters"]),

  columns: [column("DriverName", ({ driverName }) => driverName), age],
});
