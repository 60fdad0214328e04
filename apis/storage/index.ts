import type { Resource } from "../../machinery/resource.ts";
import { volumeAttachments } from "./attachments.ts";
import { volumeAttributesClasses } from "./attributes-classes.ts";
import { csiStorageCapacities } from "./capacities.ts";
import { csiDrivers } from "./csi-drivers.ts";
import { csiNodes } from "./csi-nodes.ts";
import { storageClasses } from "./storage-classes.ts";

export const resources: Resource[] = [
  csiDrivers,
  csiNodes,
  csiStorageCapacities,
  storageClasses,
  volumeAttachments,
  volumeAttributesClasses,
];
