import type { Resource } from "../../machinery/resource.ts";
import { componentStatuses } from "./component-statuses.ts";
import { configMaps } from "./config-maps.ts";
import { endpoints } from "./endpoints.ts";
import { events } from "./events.ts";
import { limitRanges } from "./limit-ranges.ts";
import { namespaces } from "./namespaces.ts";
import { nodes } from "./nodes.ts";
import { podTemplates } from "./pod-templates.ts";
import { bindings, pods } from "./pods.ts";
import { replicationControllers } from "./replication-controllers.ts";
import { resourceQuotas } from "./resource-quotas.ts";
import { secrets } from "./secrets.ts";
import { serviceAccounts } from "./service-accounts.ts";
import { services } from "./services.ts";
import { persistentVolumeClaims } from "./storage/claims.ts";
import { persistentVolumes } from "./storage/volumes.ts";

export const resources: Resource[] = [
  componentStatuses,
  bindings,
  configMaps,
  endpoints,
  events,
  limitRanges,
  namespaces,
  nodes,
  persistentVolumeClaims,
  persistentVolumes,
  resourceQuotas,
  pods,
  podTemplates,
  replicationControllers,
  secrets,
  serviceAccounts,
  services,
];
