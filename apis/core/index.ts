import type { Resource } from "../../machinery/resource.ts";
import { configMaps } from "./config-maps.ts";
import { events } from "./events.ts";
import { namespaces } from "./namespaces.ts";
import { secrets } from "./secrets.ts";
import { serviceAccounts } from "./service-accounts.ts";

export const resources: Resource[] = [configMaps, events, namespaces, secrets, serviceAccounts];
