import { age } from "../../machinery/columns.ts";
import type { ObjectMeta } from "../../machinery/generated/meta.v1.ts";
import { dnsLabel } from "../../machinery/names.ts";
import type { Resource } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import { fromSchema } from "../from-schema.ts";

export type TenantLimits = { objects: number; bytes: number; watches: number; requestsPerSecond: number };
export type TenantSpec = { limits: TenantLimits; ownStores?: string[]; locationHint?: string; jurisdiction?: string };
export type Tenant = { apiVersion?: string; kind?: string; metadata: ObjectMeta; spec: TenantSpec };

export const DEFAULT_LIMITS: TenantLimits = {
  objects: 200_000,
  bytes: 2 ** 30,
  watches: 10_000,
  requestsPerSecond: 1000,
};

const limits = Object.entries(DEFAULT_LIMITS).map(([name, value]) => [
  name,
  { type: "integer", minimum: 1, default: value },
]);

export const tenants = defineResource<Tenant>({
  group: "tenancy.edgeplane.dev",
  kind: "Tenant",
  names: { plural: "tenants" },
  scope: "Cluster",
  nameRule: dnsLabel,
  ...fromSchema<Tenant>({
    type: "object",
    properties: {
      spec: {
        type: "object",
        default: {},
        properties: {
          limits: { type: "object", default: {}, properties: Object.fromEntries(limits) },
          ownStores: { type: "array", maxItems: 8, items: { type: "string" }, "x-kubernetes-list-type": "set" },
          locationHint: { type: "string" },
          jurisdiction: { type: "string" },
        },
      },
    },
  }),
  actions: { token: { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", verbs: ["create"] } },
  columns: [age],
});

export const resources: Resource[] = [tenants];
