import { age, column, humanDuration } from "../../machinery/columns.ts";
import { duplicate, type FieldErrors, immutable, invalid, matches } from "../../machinery/field-errors.ts";
import { dnsLabel, dnsSubdomain } from "../../machinery/names.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { invalidObject } from "../../machinery/status.ts";
import { defineResource } from "../define.ts";
import { fromSchema } from "../from-schema.ts";
import { NONE, WIDE } from "../shared/columns.ts";
import { validateIssuers } from "./issuers.ts";
import {
  AWAITS_RESTORE,
  INDEFINITELY,
  TENANT_SCHEMA,
  type Tenant,
  type TenantSpec,
  type TenantStatus,
} from "./schema.ts";

export {
  AWAITS_RESTORE,
  DEFAULT_LIMITS,
  type LostStore,
  type Tenant,
  type TenantLimits,
  type TenantSpec,
  type TenantStatus,
} from "./schema.ts";

const KIND = { group: "tenancy.edgeplane.dev", kind: "Tenant" };
const structure = fromSchema<Tenant>(TENANT_SCHEMA);

/** In milliseconds since 1970. */
export function expiryOf({ expiresAt }: TenantSpec): number {
  return expiresAt ? Date.parse(expiresAt) : Number.POSITIVE_INFINITY;
}

/** It was created for a restore, and none has finished. */
export function isPending({ status }: Tenant): boolean {
  return status?.phase === "Pending" && !status.stores;
}

function phaseOf(tenant: Tenant): string {
  if (tenant.metadata.deletionTimestamp) return "Terminating";
  if (isPending(tenant)) return "Pending";
  if (tenant.status?.lost) return "Lost";
  return tenant.spec.suspended ? "Suspended" : "Active";
}

/** The phase follows from the object, so it costs no write of its own. */
export function withStatus(tenant: Tenant, kept: Partial<TenantStatus> | undefined): Tenant {
  const status = { phase: "", ...kept, path: `/clusters/${tenant.metadata.name}` };
  // Or a copy of the Tenant, applied elsewhere, would wait for a restore too.
  const { [AWAITS_RESTORE]: awaits, ...annotations } = tenant.metadata.annotations ?? {};
  const metadata = awaits && status.stores ? { ...tenant.metadata, annotations } : tenant.metadata;
  return { ...tenant, metadata, status: { ...status, phase: phaseOf({ ...tenant, status }) } };
}

function* validateSpec(spec: TenantSpec): FieldErrors {
  const { issuers = [], ownStores = [], hostname, expiresAt } = spec;
  yield* validateIssuers(issuers, "spec.issuers");
  for (const [index, group] of ownStores.entries()) {
    yield* matches(group, dnsSubdomain, `spec.ownStores[${index}]`);
    if (!group.includes(".")) yield invalid(`spec.ownStores[${index}]`, group, "must be a custom API group");
  }
  for (const [index, { path, name }] of (spec.bindings ?? []).entries()) {
    yield* matches(path, dnsLabel, `spec.bindings[${index}].path`);
    yield* matches(name, dnsSubdomain, `spec.bindings[${index}].name`);
  }
  yield* matches(hostname, dnsSubdomain, "spec.hostname");
  if (hostname && /(^|\.)\d+$/.test(hostname))
    yield invalid("spec.hostname", hostname, "must be a name, not an address");
  if (Number.isNaN(expiryOf(spec))) yield invalid("spec.expiresAt", expiresAt, "must be a time in RFC 3339 form");
}

export const tenants = defineResource<Tenant>({
  ...KIND,
  names: { plural: "tenants" },
  scope: "Cluster",
  nameRule: (name) => (name === ROOT_TENANT ? ["is reserved for the tenant that manages the others"] : dnsLabel(name)),
  ...structure,

  prepareCreate(tenant, { user: { username, uid } }) {
    const awaits = tenant.metadata.annotations?.[AWAITS_RESTORE];
    const phase = awaits === "true" || awaits === INDEFINITELY ? "Pending" : "Active";
    return withStatus(tenant, { phase, creator: { username, uid } });
  },
  // As with a pod, any grace but none lasts until a controller ends it: here, once no object has a finalizer left.
  gracePeriod: (_tenant, requested) => (requested === 0 ? 0 : 1),
  prepareUpdate: (next, { status }) => withStatus(next, status),
  validate(tenant, previous, warn) {
    const errors = [...structure.validate(tenant, previous, warn)];
    return errors.length ? errors : validateSpec(tenant.spec);
  },
  validateUpdate: ({ spec }, { spec: previous }) => [
    ...immutable(spec.locationHint, previous.locationHint, "spec.locationHint"),
    ...immutable(spec.jurisdiction, previous.jurisdiction, "spec.jurisdiction"),
  ],
  generationOf: ({ spec }) => spec,
  allocation: {
    claims: ({ spec: { hostname } }) => (hostname ? [hostname] : []),
    allocate(tenant, _previous, taken) {
      const { hostname = "" } = tenant.spec;
      if (!taken.has(hostname)) return tenant;
      throw invalidObject(KIND, tenant.metadata.name ?? "", [duplicate("spec.hostname", hostname)]);
    },
  },

  actions: {
    restore: { apiVersion: "tenancy.edgeplane.dev/v1", kind: "TenantRestore", verbs: ["create"] },
    // Not `get`, which read-only roles are given on everything: a snapshot shows every Secret.
    snapshot: { apiVersion: "tenancy.edgeplane.dev/v1", kind: "TenantSnapshot", verbs: ["create"] },
    token: { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", verbs: ["create"] },
    usage: { apiVersion: "tenancy.edgeplane.dev/v1", kind: "TenantUsage", verbs: ["get"] },
  },
  fields: {
    "status.phase": ({ status }) => status?.phase ?? "",
    "status.creator.uid": ({ status }) => status?.creator?.uid ?? "",
    "status.creator.username": ({ status }) => status?.creator?.username ?? "",
  },
  columns: [
    column("Status", ({ metadata, status }) => (metadata.deletionTimestamp ? "Terminating" : (status?.phase ?? ""))),
    column("Hostname", ({ spec }) => spec.hostname ?? NONE),
    column("Expires", ({ spec }, now) => (spec.expiresAt ? humanDuration(expiryOf(spec) - now) : "<never>")),
    age,
    column("Creator", ({ status }) => status?.creator?.username ?? "", WIDE),
    column("Location", ({ spec }) => spec.jurisdiction ?? spec.locationHint ?? "<any>", WIDE),
  ],
});
