import { age, column } from "../../machinery/columns.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import { type FieldErrors, immutable } from "../../machinery/field-errors.ts";
import type { JsonObject } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import { tenantRecordOf } from "../tenancy/record.ts";
import {
  ANSWERED_CLAIMS,
  APPLIED_CLAIMS,
  asNewerClaim,
  asOlderClaim,
  OFFERED_CLAIMS,
  olderClaims,
  validateClaims,
} from "./claims.ts";
import { CONDITIONS, EXPORT_REFERENCE, listOf, objectOf, readyColumn, text, validateReference } from "./fields.ts";
import { inBothVersions } from "./older-version.ts";
import type { APIBinding, AppliedClaim, Claim, ExportReference } from "./types.ts";

export type BindingView = {
  name: string;
  createdAt: string;
  reference: ExportReference;
  accepted: AppliedClaim[];
  isTerminating: boolean;
};

/** One export of one tenant. */
export type ExportName = { readonly provider: string; readonly export: string };

export const MAX_BINDINGS = 64;
export const BINDING_JOB = "api-binding";

const BOUND_RESOURCE = objectOf({
  group: text(),
  resource: text(),
  schema: objectOf({ name: text(), UID: text(), identityHash: text() }),
  storageVersions: listOf(text(), "The versions in which objects may be stored. The server migrates them to one."),
});

function schemaWith(claims: (list: Schema) => Schema): Schema {
  const reference = objectOf({ export: EXPORT_REFERENCE }, ["export"], "The export to bind. Immutable.");
  const status = {
    phase: text("Binding or Bound."),
    conditions: CONDITIONS,
    apiExportClusterName: text("The provider."),
    boundResources: listOf(BOUND_RESOURCE),
    appliedPermissionClaims: claims(APPLIED_CLAIMS),
    exportPermissionClaims: claims(OFFERED_CLAIMS),
  };
  return objectOf(
    {
      spec: objectOf({ reference, permissionClaims: claims(ANSWERED_CLAIMS) }, ["reference"]),
      status: objectOf(status, undefined, "Kept by the server."),
    },
    ["spec"],
    "Serves the kinds of an APIExport in this tenant, and lets their provider reach them.",
  );
}

function* rules({ spec }: APIBinding, previous: APIBinding | undefined): FieldErrors {
  yield* validateReference(spec.reference.export, "spec.reference.export");
  if (previous) yield* immutable(spec.reference, previous.spec.reference, "spec.reference");
  yield* validateClaims(spec.permissionClaims);
}

function withClaims(object: KubeObject, convert: (claim: Claim) => JsonObject): KubeObject {
  const { spec, status } = object as Partial<APIBinding>;
  return {
    ...object,
    spec: spec && { ...spec, permissionClaims: spec.permissionClaims?.map(convert) },
    status: status && {
      ...status,
      appliedPermissionClaims: status.appliedPermissionClaims?.map(convert),
      exportPermissionClaims: status.exportPermissionClaims?.map(convert),
    },
  };
}

export const [apiBindings, olderApiBindings] = inBothVersions<APIBinding>(
  {
    kind: "APIBinding",
    names: { plural: "apibindings", categories: ["kcp"] },
    scope: "Cluster",
    prepareCreate: (next) => ({ ...next, status: { phase: "Binding" } }),
    prepareUpdate: (next, { status }) => ({ ...next, status }),
    // Its controller removes it, once the objects of its kinds are gone. No edit can hurry that and strand them.
    prepareDelete: (binding) => binding,
    isHeld: () => true,
    generationOf: ({ spec }) => spec,
    configurationView: ({ metadata, spec }): BindingView => ({
      name: metadata.name ?? "",
      createdAt: metadata.creationTimestamp ?? "",
      reference: spec.reference.export,
      accepted: spec.permissionClaims?.filter(({ state }) => state === "Accepted") ?? [],
      isTerminating: metadata.deletionTimestamp !== undefined,
    }),
    columns: [
      column("Export", ({ spec: { reference } }) =>
        [reference.export.path || [], reference.export.name].flat().join("/"),
      ),
      readyColumn,
      age,
    ],
  },
  {
    schema: schemaWith((list) => list),
    olderSchema: schemaWith(olderClaims),
    rules,
    toOlder: (binding) => withClaims(binding, asOlderClaim),
    toNewer: (binding) => withClaims(binding, asNewerClaim),
  },
);

export function bindingsIn(configuration: Configuration): BindingView[] {
  return [...configuration.table<BindingView>(apiBindings).values()];
}

export function exportNamedBy({ path, name }: ExportReference, configuration: Configuration): ExportName {
  return { provider: path || (tenantRecordOf(configuration).metadata.name ?? ""), export: name };
}

/** `PROVIDER.EXPORT`. A tenant's name has no dot. */
export function printExportName(name: ExportName): string {
  return `${name.provider}.${name.export}`;
}

export function parseExportName(text: string): ExportName {
  const dot = text.indexOf(".");
  return { provider: text.slice(0, dot), export: text.slice(dot + 1) };
}

/** The entry by which the operator has bound the tenant to an export, if there is one. */
export function listingOf(configuration: Configuration, name: ExportName): { acceptClaims?: boolean } | undefined {
  return tenantRecordOf(configuration).spec.bindings?.find(
    (listed) => listed.path === name.provider && listed.name === name.export,
  );
}
