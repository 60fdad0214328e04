import type { Resource } from "../machinery/resource.ts";
import { resources as admissionregistration } from "./admissionregistration/index.ts";
import { resources as apiextensions } from "./apiextensions/index.ts";
import { resources as apiregistration } from "./apiregistration/index.ts";
import { resources as apps } from "./apps/index.ts";
import { resources as authentication } from "./authentication/index.ts";
import { resources as authorization } from "./authorization/index.ts";
import { resources as autoscaling } from "./autoscaling/index.ts";
import { resources as batch } from "./batch/index.ts";
import { resources as certificates } from "./certificates/index.ts";
import { resources as coordination } from "./coordination/index.ts";
import { resources as core } from "./core/index.ts";
import { resources as discovery } from "./discovery/index.ts";
import { resources as events } from "./events/index.ts";
import { resources as flowcontrol } from "./flowcontrol/index.ts";
import { resources as networking } from "./networking/index.ts";
import { resources as node } from "./node/index.ts";
import { resources as policy } from "./policy/index.ts";
import { resources as rbac } from "./rbac/index.ts";
import { resources as devices } from "./resource/index.ts";
import { resources as scheduling } from "./scheduling/index.ts";
import { resources as storage } from "./storage/index.ts";

/** Discovery's order, by which kubectl settles a name that two groups share. Others follow these. */
const GROUP_ORDER = [
  "",
  "apiregistration",
  "apps",
  "events",
  "authentication",
  "authorization",
  "autoscaling",
  "batch",
  "certificates",
  "networking",
  "policy",
  "rbac",
  "storage",
  "admissionregistration",
  "apiextensions",
  "scheduling",
  "coordination",
  "node",
  "discovery",
  "resource",
  "flowcontrol",
];

function rank({ group }: Resource): number {
  const index = GROUP_ORDER.indexOf(group.split(".", 1).join());
  return index < 0 ? GROUP_ORDER.length : index;
}

/** Each group lists its preferred version first. */
export const builtinResources: Resource[] = [
  ...admissionregistration,
  ...apiextensions,
  ...apiregistration,
  ...apps,
  ...authentication,
  ...authorization,
  ...autoscaling,
  ...batch,
  ...certificates,
  ...coordination,
  ...core,
  ...discovery,
  ...events,
  ...flowcontrol,
  ...networking,
  ...node,
  ...policy,
  ...rbac,
  ...devices,
  ...scheduling,
  ...storage,
].sort((a, b) => rank(a) - rank(b));
