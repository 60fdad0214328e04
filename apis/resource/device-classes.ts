import { age } from "../../machinery/columns.ts";
import { defineResource } from "../define.ts";
import type { DeviceClass, DeviceClassSpec } from "../generated/resource.v1.ts";
import { shape } from "../shared/combinators.ts";
import { configuration, listOf, MAX_ENTRIES } from "./rules.ts";
import { selectors } from "./selectors.ts";

const classSpec = shape<DeviceClassSpec>({ selectors, config: listOf(MAX_ENTRIES, configuration) });

function withoutGatedFields(deviceClass: DeviceClass): DeviceClass {
  return { ...deviceClass, spec: { ...deviceClass.spec, extendedResourceName: undefined } };
}

export const deviceClasses = defineResource<DeviceClass>({
  group: "resource.k8s.io",
  kind: "DeviceClass",
  names: { plural: "deviceclasses" },
  scope: "Cluster",
  returnsDeleted: true,

  prepareCreate: withoutGatedFields,
  prepareUpdate: withoutGatedFields,
  validate: ({ spec }) => classSpec(spec, "spec"),
  generationOf: ({ spec }) => spec,

  columns: [age],
});
