import { age } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors, invalid } from "../../machinery/field-errors.ts";
import { deepEqual, printJson } from "../../machinery/json.ts";
import { qualified } from "../../machinery/object.ts";
import { canonical } from "../../machinery/shape.ts";
import { customResourceDefinitions } from "../apiextensions/index.ts";
import { validateDefinition } from "../apiextensions/validate.ts";
import { configurationViewOf, type Outline } from "../apiextensions/view.ts";
import { defineResource } from "../define.ts";
import type { CustomResourceDefinition } from "../generated/apiextensions.v1.ts";
import { anyObject, count, flag, listOf, objectOf, structured, text, unsupported } from "./fields.ts";
import { type APIResourceSchema, KCP_GROUP } from "./types.ts";

export type SchemaView = { uid: string; outline: Outline; bytes: number };

export const NAMES = objectOf(
  {
    plural: text(),
    singular: text(),
    kind: text(),
    listKind: text(),
    shortNames: listOf(text()),
    categories: listOf(text()),
  },
  ["plural", "kind"],
);

const COLUMN = objectOf(
  { name: text(), type: text(), format: text(), description: text(), priority: count(), jsonPath: text() },
  ["name", "type", "jsonPath"],
);

const VERSION = objectOf(
  {
    name: text(),
    served: { ...flag(), default: true },
    storage: flag("Exactly one version is the one in which objects are stored."),
    deprecated: flag(),
    deprecationWarning: text(),
    schema: anyObject("What a CRD has as schema.openAPIV3Schema."),
    subresources: objectOf({
      status: objectOf({}),
      scale: objectOf({ specReplicasPath: text(), statusReplicasPath: text(), labelSelectorPath: text() }),
    }),
    additionalPrinterColumns: listOf(COLUMN),
    selectableFields: listOf(objectOf({ jsonPath: text() }, ["jsonPath"])),
  },
  ["name", "schema"],
);

const CONVERSION = objectOf({
  strategy: text("None or Webhook."),
  webhook: objectOf({
    clientConfig: objectOf({ url: text(), caBundle: text(), service: anyObject("Not supported: give a url.") }),
    conversionReviewVersions: listOf(text()),
  }),
});

export const SCHEMA_SPEC = objectOf(
  {
    group: text(),
    names: NAMES,
    scope: text("Namespaced or Cluster."),
    versions: listOf(VERSION),
    conversion: CONVERSION,
    nameValidation: text("Only DNS1123Subdomain is supported."),
  },
  ["group", "names", "scope", "versions"],
  "As in a CustomResourceDefinition. Immutable.",
);

/** The CRD that would define the same kind, with its defaults. */
export function asDefinition({
  group,
  names,
  scope,
  conversion,
  versions,
}: APIResourceSchema["spec"]): CustomResourceDefinition {
  return canonical(customResourceDefinitions, {
    // The approval that Kubernetes' own groups need is the provider's business.
    metadata: { name: qualified(names.plural, group), annotations: { "api-approved.kubernetes.io": "unapproved" } },
    spec: {
      ...{ group, names, scope, conversion },
      versions: versions.map((version) => ({ ...version, schema: { openAPIV3Schema: version.schema } })),
    },
  });
}

export function outlineOf(spec: APIResourceSchema["spec"]): Outline {
  const { name, group, isNamespaced, requested, storageVersion, served } = configurationViewOf(asDefinition(spec));
  return { name, group, isNamespaced, requested, storageVersion, served };
}

export function* validateSchemaSpec(spec: APIResourceSchema["spec"]): FieldErrors {
  yield* unsupported((spec.nameValidation ?? "DNS1123Subdomain") !== "DNS1123Subdomain", "spec.nameValidation");
  yield* unsupported(spec.conversion?.webhook?.clientConfig?.service, "spec.conversion.webhook.clientConfig.service");
  yield* validateDefinition(asDefinition(spec));
}

/** A schema is named `PREFIX.PLURAL.GROUP`, where the prefix tells its revisions apart. */
export function splitSchemaName(schema: string): { name: string; group: string } {
  const [, name = "", ...group] = schema.split(".");
  return { name, group: group.join(".") };
}

function* validate({ metadata: { name = "" }, spec }: APIResourceSchema, previous?: APIResourceSchema): FieldErrors {
  if (previous && !deepEqual(spec, previous.spec))
    yield disallowed("spec", "is immutable: create a schema with another prefix, and name that in the export");
  if (!deepEqual(splitSchemaName(name), { name: spec.names.plural, group: spec.group }))
    yield invalid("metadata.name", name, `must be a prefix without dots, and then .${spec.names.plural}.${spec.group}`);
  yield* validateSchemaSpec(spec);
}

export const apiResourceSchemas = defineResource<APIResourceSchema>({
  group: KCP_GROUP,
  version: "v1alpha1",
  kind: "APIResourceSchema",
  names: { plural: "apiresourceschemas", categories: ["kcp"] },
  scope: "Cluster",
  requiresResourceVersion: true,
  ...structured(
    objectOf({ spec: SCHEMA_SPEC }, ["spec"], "One revision of a kind that an APIExport can offer."),
    validate,
  ),
  configurationView: ({ metadata: { uid = "" }, spec }): SchemaView => ({
    uid,
    outline: outlineOf(spec),
    bytes: printJson(spec).length,
  }),
  columns: [age],
});
