import type { Resource } from "../../machinery/resource.ts";
import { resourceClaims, resourceClaimTemplates } from "./claims.ts";
import { deviceClasses } from "./device-classes.ts";
import { resourceSlices } from "./slices.ts";

export const resources: Resource[] = [deviceClasses, resourceClaims, resourceClaimTemplates, resourceSlices];
