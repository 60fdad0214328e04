import type { Resource } from "../../machinery/resource.ts";
import { apiBindings, olderApiBindings } from "./bindings.ts";
import { apiExports, olderApiExports } from "./exports.ts";
import { apiResourceSchemas } from "./resource-schemas.ts";
import { apiExportEndpointSlices } from "./slices.ts";

export const sharingResources: Resource[] = [
  apiBindings,
  apiExports,
  olderApiBindings,
  olderApiExports,
  apiExportEndpointSlices,
  apiResourceSchemas,
];
