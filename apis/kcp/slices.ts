import { age, column } from "../../machinery/columns.ts";
import { immutable } from "../../machinery/field-errors.ts";
import { defineResource } from "../define.ts";
import {
  CONDITIONS,
  EXPORT_REFERENCE,
  listOf,
  objectOf,
  structured,
  text,
  UNSUPPORTED,
  unsupported,
  validateReference,
} from "./fields.ts";
import { type APIExportEndpointSlice, KCP_GROUP } from "./types.ts";

const SCHEMA = objectOf(
  {
    spec: objectOf({ export: EXPORT_REFERENCE, partition: text(UNSUPPORTED) }, ["export"]),
    status: objectOf({ conditions: CONDITIONS, endpoints: listOf(objectOf({ url: text() })) }),
  },
  ["spec"],
  "Tells a controller the URL of an APIExport. Each export gets one of its own name.",
);

export const apiExportEndpointSlices = defineResource<APIExportEndpointSlice>({
  group: KCP_GROUP,
  version: "v1alpha1",
  kind: "APIExportEndpointSlice",
  names: { plural: "apiexportendpointslices", categories: ["kcp"] },
  scope: "Cluster",
  requiresResourceVersion: true,
  ...structured<APIExportEndpointSlice>(SCHEMA, ({ spec }, previous) => [
    ...validateReference(spec.export, "spec.export"),
    ...(previous ? immutable(spec.export.name, previous.spec.export.name, "spec.export.name") : []),
    ...unsupported(spec.partition, "spec.partition"),
  ]),
  prepareCreate: (next) => ({ ...next, status: undefined }),
  prepareUpdate: (next, { status }) => ({ ...next, status }),
  columns: [
    column("Export", ({ spec }) => spec.export.name),
    column("URL", ({ status }) => status?.endpoints?.[0]?.url ?? ""),
    age,
  ],
});
