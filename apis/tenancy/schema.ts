import type { Schema } from "../../machinery/schema/schema.ts";
import { MAX_SIMULATED_NODES } from "../../machinery/simulation.ts";
import type { TenantLimits } from "../../machinery/tenant.ts";
import { auditPolicySchema } from "./audit-policy.ts";
import { ISSUERS_SCHEMA } from "./issuers.ts";

export type { LostStore, Tenant, TenantLimits, TenantSpec, TenantStatus } from "../../machinery/tenant.ts";

/** A Tenant that is created with this annotation set to "true" has no stores until a restore has filled some. */
export const AWAITS_RESTORE = "tenancy.edgeplane.dev/awaits-restore";
/** Its other value, for the Tenants of a whole backup: they are never given up, however long their turn takes. */
export const INDEFINITELY = "indefinitely";

export const DEFAULT_LIMITS: TenantLimits = {
  objects: 200_000,
  bytes: 2 ** 30,
  watches: 10_000,
  requestsPerSecond: 1000,
};

const DEFAULT_WORK_PER_SECOND = 500;

/** Milliseconds of work each second. A tenant that was given more requests gets the work for them, too. */
export function workLimitOf({ workPerSecond, requestsPerSecond }: TenantLimits): number {
  return workPerSecond ?? Math.max(DEFAULT_WORK_PER_SECOND, Math.ceil(requestsPerSecond / 2));
}

const MAX_OWN_STORES = 8;
const MAX_LISTED_BINDINGS = 32;

function limit(name: keyof TenantLimits, description: string): Schema {
  return { type: "integer", minimum: 1, maximum: Number.MAX_SAFE_INTEGER, default: DEFAULT_LIMITS[name], description };
}

function text(description: string): Schema {
  return { type: "string", description };
}

const spec: Schema = {
  description: "What the tenant may use, where it lives and whom it lets in.",
  type: "object",
  default: {},
  properties: {
    limits: {
      description: "Hard limits. Any but the defaults needs the verb set-limits.",
      type: "object",
      default: {},
      properties: {
        objects: limit("objects", "Objects in each of the tenant's stores."),
        bytes: limit("bytes", "Bytes of objects in each of the tenant's stores."),
        watches: limit("watches", "Open watches on each of the tenant's stores."),
        requestsPerSecond: limit("requestsPerSecond", "Requests each second."),
        workPerSecond: {
          type: "integer",
          minimum: 1,
          maximum: Number.MAX_SAFE_INTEGER,
          description:
            "Milliseconds of estimated CPU time each second. Default: half of requestsPerSecond, and at least 500.",
        },
      },
    },
    issuers: ISSUERS_SCHEMA,
    auditPolicy: auditPolicySchema,
    ownStores: {
      description: "Custom API groups that get a store each. A group can join or leave only while it has no objects.",
      type: "array",
      maxItems: MAX_OWN_STORES,
      items: { type: "string" },
      "x-kubernetes-list-type": "set",
    },
    locationHint: {
      ...text("The region near which Cloudflare puts the stores. Immutable."),
      enum: ["wnam", "enam", "sam", "weur", "eeur", "apac", "apac-ne", "apac-se", "oc", "afr", "me"],
    },
    jurisdiction: {
      ...text("The jurisdiction that Cloudflare keeps the stores in. Immutable."),
      enum: ["eu", "us", "fedramp", "fedramp-high"],
    },
    hostname: text("Requests to this host reach the tenant without /clusters/NAME. Needs the verb set-hostname."),
    suspended: { type: "boolean", description: "Refuses all requests and keeps the data. Needs the verb suspend." },
    expiresAt: {
      ...text("When the tenant is deleted, with all its data. Finalizers then have one hour."),
      format: "date-time",
    },
    bindings: {
      description: "APIExports that the tenant is bound to, and cannot leave. Needs the verb set-bindings.",
      type: "array",
      maxItems: MAX_LISTED_BINDINGS,
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["path", "name"],
      items: {
        type: "object",
        required: ["path", "name"],
        properties: {
          path: text("The tenant that has the export."),
          name: text("The APIExport's name."),
          acceptClaims: {
            type: "boolean",
            description: "Accepts all of the export's permission claims, later ones too.",
          },
        },
      },
    },
    simulation: {
      description: "Nodes that report pods as running, and run nothing. For testing charts and operators.",
      type: "object",
      required: ["nodes"],
      properties: {
        nodes: { type: "integer", minimum: 0, maximum: MAX_SIMULATED_NODES, description: "How many nodes." },
        controllers: {
          type: "boolean",
          default: true,
          description: "Runs the built-in scheduler and workload loops. Switch it off to run Kubernetes' own.",
        },
      },
    },
  },
};

const status: Schema = {
  description: "Kept by the server.",
  type: "object",
  properties: {
    phase: text("Pending, Active, Suspended, Lost or Terminating."),
    message: text("What a deletion waits for, or why a group has not changed stores."),
    lost: {
      description: "The stores whose data is missing or damaged. A restore replaces them.",
      type: "array",
      items: {
        type: "object",
        properties: { store: text("The store's name."), message: text("What is wrong with it.") },
      },
    },
    path: text("Where the server serves the tenant's API."),
    stores: text("The id of the tenant's stores, once a restore has replaced those that its UID names."),
    baseRevision: { type: "integer", description: "The revision at which the last restore left the tenant." },
    restore: {
      description: "A restore that is under way.",
      type: "object",
      properties: {
        stores: text("The id of the stores that it fills."),
        deadline: text("When it is given up, and those stores are erased."),
      },
    },
    creator: {
      description: "Who created the tenant, and may get its administrator's token.",
      type: "object",
      properties: { username: text("The user's name."), uid: text("The user's UID, if it has one.") },
    },
  },
};

export const TENANT_SCHEMA: Schema = {
  description: "A Kubernetes API of its own, which shares nothing with any other.",
  type: "object",
  properties: { spec, status },
};
