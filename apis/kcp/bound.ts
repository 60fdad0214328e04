// What a consumer keeps of an export. No request reaches these two kinds, so a consumer cannot change them. They are
// objects, and not records, because a snapshot must hold them: its bound objects mean nothing without them.

import type { Configuration } from "../../machinery/configuration.ts";
import { invalid } from "../../machinery/field-errors.ts";
import type { JsonObject } from "../../machinery/json.ts";
import { pathSegment } from "../../machinery/names.ts";
import { qualified } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { Outline } from "../apiextensions/view.ts";
import { defineResource } from "../define.ts";
import { type ExportName, printExportName } from "./bindings.ts";
import { OFFERED_CLAIMS } from "./claims.ts";
import { anyObject, count, flag, listOf, objectOf, structured, text } from "./fields.ts";
import { NAMES, SCHEMA_SPEC, validateSchemaSpec } from "./resource-schemas.ts";
import type { APIResourceSchema, Kind, OfferedClaim } from "./types.ts";

export type BoundResource = {
  outline: Outline;
  schema: { name: string; uid: string; hash: string };
  /** The versions in which objects may still be stored. */
  storageVersions: string[];
  /** A kind that leaves the export stays with the consumer, out of the provider's reach. */
  isExported: boolean;
};

export type BoundExportSpec = {
  provider: string;
  export: string;
  binding: string;
  /** One of these two must stay the same, or whoever takes a deleted provider's name would take its consumers. */
  providerUid: string;
  identityHash: string;
  /** Otherwise the kinds are still served, but nothing is shared. */
  isAvailable: boolean;
  resources: BoundResource[];
  /** What the provider asks for. The binding says what is accepted. */
  claims: OfferedClaim[];
  /** If the provider has webhooks or policies for the kinds: a revision of its configuration that has them. */
  rulesAt?: number;
  attachments: JsonObject;
};

export type BoundExport = Kind<BoundExportSpec>;

const GROUP = "sharing.edgeplane.dev";

const OUTLINE = objectOf(
  {
    ...{ name: text(), group: text(), isNamespaced: flag(), requested: NAMES, storageVersion: text() },
    served: listOf(objectOf({ name: text(), hasStatus: flag(), hasScale: flag() }, ["name"])),
  },
  ["name", "group", "requested", "storageVersion", "served"],
);

const RESOURCE = objectOf(
  {
    outline: OUTLINE,
    schema: objectOf({ name: text(), uid: text(), hash: text() }, ["name", "uid", "hash"]),
    storageVersions: listOf(text()),
    isExported: flag(),
  },
  ["outline", "schema", "storageVersions"],
);

const SPEC = objectOf(
  {
    ...{ provider: text(), export: text(), binding: text(), providerUid: text(), identityHash: text() },
    ...{ isAvailable: flag(), resources: listOf(RESOURCE), claims: OFFERED_CLAIMS },
    ...{ rulesAt: count(), attachments: anyObject() },
  },
  ["provider", "export", "binding", "providerUid", "identityHash", "resources", "claims", "attachments"],
);

/** The names that no other kind may have. Those of kinds compete only with each other. */
export function namesOf({ group, requested }: Pick<Outline, "group" | "requested">): string[] {
  const { plural, singular, shortNames = [], kind, listKind } = requested;
  const names = [
    ...[plural, singular, ...shortNames].map((name) => name && `the resource ${qualified(name, group)}`),
    ...[kind, listKind].map((name) => name && `the kind ${qualified(name, group)}`),
  ];
  return [...new Set(names)].filter((name): name is string => Boolean(name));
}

/** Named `PROVIDER.EXPORT`. */
export const boundExports = defineResource<BoundExport>({
  group: GROUP,
  kind: "BoundExport",
  names: { plural: "boundexports" },
  scope: "Cluster",
  nameRule: pathSegment,
  ...structured<BoundExport>(objectOf({ spec: SPEC }, ["spec"]), ({ metadata: { name = "" }, spec }) =>
    name === printExportName(spec) ? [] : [invalid("metadata.name", name, `must be ${printExportName(spec)}`)],
  ),
  configurationView: ({ spec }) => spec,
  // Of two bindings that take one name at the same moment, only one commits.
  allocation: {
    claims: ({ spec }) => spec.resources.flatMap(({ outline }) => namesOf(outline)),
    allocate: (next) => next,
  },
});

/** Named `PLURAL.GROUP`. A schema is large, so it stays out of the configuration. */
export const boundSchemas = defineResource<APIResourceSchema>({
  group: GROUP,
  kind: "BoundSchema",
  names: { plural: "boundschemas" },
  scope: "Cluster",
  ...structured<APIResourceSchema>(objectOf({ spec: SCHEMA_SPEC }, ["spec"]), ({ spec }) => validateSchemaSpec(spec)),
});

/** No custom kind can be exported in such a group, and the group cannot have a store of its own. */
export function isBuiltInGroup(builtin: readonly Resource[], group: string): boolean {
  return group === GROUP || builtin.some((resource) => resource.group === group);
}

export function boundExportsIn(configuration: Configuration): BoundExportSpec[] {
  return [...configuration.table<BoundExportSpec>(boundExports).values()];
}

export function boundExportIn(configuration: Configuration, name: ExportName): BoundExportSpec | undefined {
  return configuration.get<BoundExportSpec>(boundExports, "", printExportName(name));
}
