import { age, column } from "../../machinery/columns.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import { type FieldErrors, invalid } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { type KubeObject, qualified } from "../../machinery/object.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import { uniqueness } from "../shared/checks.ts";
import { asNewerClaim, asOlderClaim, OFFERED_CLAIMS, olderClaims, validateClaims } from "./claims.ts";
import {
  anyObject,
  CONDITIONS,
  count,
  listOf,
  objectOf,
  readyColumn,
  text,
  UNSUPPORTED,
  unsupported,
} from "./fields.ts";
import { inBothVersions } from "./older-version.ts";
import { splitSchemaName } from "./resource-schemas.ts";
import type { APIExport, OfferedClaim } from "./types.ts";

export type ExportView = { name: string; uid: string; schemas: string[]; claims: OfferedClaim[] };

export const EXPORT_STATUS_JOB = "export-status";
const MAX_RESOURCES = 64;

const RESOURCE = objectOf(
  {
    group: text(),
    name: text("The resource's plural name."),
    schema: text("The name of an APIResourceSchema."),
    storage: objectOf({ crd: objectOf({}), virtual: anyObject(UNSUPPORTED) }),
  },
  ["group", "name", "schema"],
);

const STATUS = objectOf(
  {
    conditions: CONDITIONS,
    identityHash: text("Tells this export from any other that has had its name."),
    virtualWorkspaces: listOf(objectOf({ url: text() }), "Where the provider reaches its consumers."),
    consumers: objectOf({
      total: count("The tenants that are bound."),
      upToDate: count("Those that have every current schema, and store all objects in its storage version."),
    }),
    schemas: listOf(objectOf({ name: text(), consumers: count() }), "How many consumers have each schema."),
  },
  undefined,
  "Kept by the server.",
);

function schemaWith(fields: Record<string, Schema>): Schema {
  const unused = { identity: anyObject(UNSUPPORTED), maximalPermissionPolicy: anyObject(UNSUPPORTED) };
  const spec = { ...objectOf({ ...fields, ...unused }), default: {} };
  return objectOf({ spec, status: STATUS }, undefined, "Kinds that this tenant offers to others.");
}

function* rules({ spec }: APIExport): FieldErrors {
  const unique = uniqueness();
  for (const [i, { group, name, schema, storage }] of (spec.resources ?? []).entries()) {
    const field = `spec.resources[${i}]`;
    yield* unique(qualified(name, group), field);
    if (!group || !deepEqual(splitSchemaName(schema), { name, group }))
      yield invalid(`${field}.schema`, schema, "must be PREFIX.PLURAL.GROUP, with the resource's name and group");
    yield* unsupported(storage?.virtual, `${field}.storage.virtual`);
  }
  yield* validateClaims(spec.permissionClaims);
  yield* unsupported(spec.identity, "spec.identity");
  yield* unsupported(spec.maximalPermissionPolicy, "spec.maximalPermissionPolicy");
}

function toOlder({ spec: { resources, permissionClaims, ...spec }, ...object }: APIExport): KubeObject {
  const latestResourceSchemas = resources?.map(({ schema }) => schema);
  return { ...object, spec: { ...spec, latestResourceSchemas, permissionClaims: permissionClaims?.map(asOlderClaim) } };
}

function toNewer(object: KubeObject): KubeObject {
  const { latestResourceSchemas, permissionClaims, ...spec } = (object.spec ?? {}) as APIExport["spec"] & {
    latestResourceSchemas?: string[];
  };
  const resources = latestResourceSchemas?.map((schema) => ({ ...splitSchemaName(schema), schema }));
  return { ...object, spec: { ...spec, resources, permissionClaims: permissionClaims?.map(asNewerClaim) } };
}

export const [apiExports, olderApiExports] = inBothVersions<APIExport>(
  {
    kind: "APIExport",
    names: { plural: "apiexports", categories: ["kcp"] },
    scope: "Cluster",
    // Admission has put the URL there, since only a request knows the server's address.
    prepareCreate: (next) => ({ ...next, status: { virtualWorkspaces: next.status?.virtualWorkspaces } }),
    prepareUpdate: (next, { status }) => ({
      ...next,
      status: { ...status, virtualWorkspaces: next.status?.virtualWorkspaces ?? status?.virtualWorkspaces },
    }),
    generationOf: ({ spec }) => spec,
    configurationView: ({ metadata: { name = "", uid = "" }, spec }): ExportView => ({
      name,
      uid,
      schemas: spec.resources?.map(({ schema }) => schema) ?? [],
      claims: spec.permissionClaims ?? [],
    }),
    columns: [
      readyColumn,
      column("Consumers", ({ status }) => status?.consumers?.total ?? 0, { type: "integer" }),
      column("Up-to-date", ({ status }) => status?.consumers?.upToDate ?? 0, { type: "integer" }),
      age,
    ],
  },
  {
    schema: schemaWith({
      resources: { ...listOf(RESOURCE, "The kinds, each with its current schema."), maxItems: MAX_RESOURCES },
      permissionClaims: OFFERED_CLAIMS,
    }),
    olderSchema: schemaWith({
      latestResourceSchemas: { ...listOf(text(), "Names of APIResourceSchemas."), maxItems: MAX_RESOURCES },
      permissionClaims: olderClaims(OFFERED_CLAIMS),
    }),
    rules,
    toOlder,
    toNewer,
  },
);

export function exportIn(configuration: Configuration, name: string): ExportView | undefined {
  return configuration.get<ExportView>(apiExports, "", name);
}

export function exportsIn(configuration: Configuration): ExportView[] {
  return [...configuration.table<ExportView>(apiExports).values()];
}

export function exportPath(provider: string, name: string): string {
  return `/services/apiexport/${provider}/${name}`;
}
