import type { Configuration } from "../../machinery/configuration.ts";
import { withMetadata } from "../../machinery/object.ts";
import type { Resource, WriteContext } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import type { CustomResourceDefinition as Definition } from "../generated/apiextensions.v1.ts";
import { withDefinitionCondition } from "./conditions.ts";
import { unknownFormats } from "./schema.ts";
import { validateDefinition, validateDefinitionUpdate, validateNames } from "./validate.ts";
import type { DefinitionView } from "./view.ts";
import { configurationViewOf } from "./view.ts";

/** Holds a deleted CRD until its objects are gone. */
export const CLEANUP_FINALIZER = "customresourcecleanup.apiextensions.k8s.io";

function withDefinitionDefaults(crd: Definition): Definition {
  const { names, conversion = { strategy: "None" } } = crd.spec;
  const { kind, singular = kind.toLowerCase(), listKind = kind && `${kind}List` } = names;
  const { webhook } = conversion;
  const service = webhook?.clientConfig?.service;
  const withPort = service && {
    ...webhook,
    clientConfig: { ...webhook.clientConfig, service: { port: 443, ...service } },
  };
  const spec = {
    ...crd.spec,
    names: { ...names, singular, listKind },
    conversion: { ...conversion, webhook: withPort ?? webhook },
  };
  return crd.status.storedVersions?.length ? { ...crd, spec } : withStorageVersion({ ...crd, spec });
}

function withStorageVersion(crd: Definition): Definition {
  const stored = crd.status.storedVersions ?? [];
  const name = crd.spec.versions?.find(({ storage }) => storage)?.name;
  if (name === undefined || stored.includes(name)) return crd;
  return { ...crd, status: { ...crd.status, storedVersions: [...stored, name] } };
}

function unknownFormatsOf(crd: Definition | undefined): Set<string> {
  return new Set(crd?.spec.versions?.flatMap(({ schema }) => [...unknownFormats(schema?.openAPIV3Schema ?? {})]));
}

function markTerminating(crd: Definition, { now }: WriteContext): Definition {
  const finalizers = [...new Set([...(crd.metadata.finalizers ?? []), CLEANUP_FINALIZER])];
  const message = "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon";
  const condition = { type: "Terminating", status: "True", reason: "InstanceDeletionPending", message };
  return withDefinitionCondition(withMetadata(crd, { finalizers }), condition, now);
}

export const customResourceDefinitions = defineResource<Definition>({
  group: "apiextensions.k8s.io",
  kind: "CustomResourceDefinition",
  names: { plural: "customresourcedefinitions", short: ["crd", "crds"], categories: ["api-extensions"] },
  scope: "Cluster",
  requiresResourceVersion: true,
  subresources: {
    status: {
      resetFields: [["metadata"], ["spec"]],
      validateUpdate: ({ status }) => validateNames(status.acceptedNames, "status.acceptedNames"),
    },
  },

  defaults: withDefinitionDefaults,
  prepareCreate: (crd) =>
    withStorageVersion({
      ...crd,
      status: { conditions: null, acceptedNames: { plural: "", kind: "" }, storedVersions: null },
    }),
  prepareUpdate: (next, { status }) => withStorageVersion({ ...next, status }),
  prepareDelete: markTerminating,
  configurationView: configurationViewOf,
  generationOf: ({ spec }) => spec,

  validate: validateDefinition,
  validateUpdate: validateDefinitionUpdate,
  warnings: (crd, previous) =>
    [...unknownFormatsOf(crd).difference(unknownFormatsOf(previous))].map(
      (format) => `unrecognized format ${JSON.stringify(format)}`,
    ),
});

export const resources: Resource[] = [customResourceDefinitions];

export function definitionsIn(configuration: Configuration): DefinitionView[] {
  return [...configuration.table<DefinitionView>(customResourceDefinitions).values()];
}
