import { keysOf } from "../../apis/apiextensions/versions.ts";
import { fromSchema, type SchemaStrategy } from "../../apis/from-schema.ts";
import type {
  CustomResourceDefinitionSpec as Spec,
  CustomResourceDefinitionVersion as Version,
} from "../../apis/generated/apiextensions.v1.ts";
import { isQualifiedFinalizer } from "../../apis/shared/finalizers.ts";
import { textOf, valueAt } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { PartSubresource, Resource, Strategy } from "../../machinery/resource.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import { validateStatus } from "../../machinery/schema/validate-object.ts";
import { compareVersions } from "../../machinery/versions.ts";
import { printerColumns } from "./columns.ts";
import { scaleOf, validateScale, validateScaleStatus } from "./scale.ts";

/** The part of a custom resource that takes its whole CRD to make. */
export type VersionStrategy = Strategy<KubeObject> & SchemaStrategy<KubeObject> & Pick<Resource, "deprecation">;

function deprecationOf({ group, names, versions }: Spec, version: Version): string | undefined {
  if (!version.deprecated) return undefined;
  const [best] = (versions ?? [])
    .filter(({ name, served, deprecated }) => served && !deprecated && compareVersions(name, version.name) < 0)
    .sort((a, b) => compareVersions(a.name, b.name));
  const advice = best ? `; use ${group}/${best.name} ${names.kind}` : "";
  return version.deprecationWarning ?? `${group}/${version.name} ${names.kind} is deprecated${advice}`;
}

function* finalizerWarnings({ metadata }: KubeObject, previous: KubeObject | undefined): Generator<string> {
  if (!metadata.finalizers) return;
  for (const finalizer of new Set(metadata.finalizers).difference(new Set(previous?.metadata.finalizers))) {
    if (isQualifiedFinalizer(finalizer)) continue;
    const advice = `prefer a domain-qualified finalizer name${finalizer.includes(".") ? " including a path (/)" : ""}`;
    yield `metadata.finalizers: "${finalizer}": ${advice} to avoid accidental conflicts with other finalizer writers`;
  }
}

function fieldReader(path: string): (object: KubeObject) => string {
  const keys = keysOf(path);
  return (object) => textOf(valueAt(object, keys));
}

export function versionStrategy(spec: Spec, version: Version): VersionStrategy {
  const schema = (version.schema?.openAPIV3Schema ?? {}) as Schema;
  const { type, defaults, validate } = fromSchema(schema);
  const scale = version.subresources?.scale;
  const status: PartSubresource<KubeObject> | undefined = version.subresources?.status && {
    prepareUpdate: ({ status, metadata: { managedFields } }, previous) => ({
      ...previous,
      metadata: { ...previous.metadata, managedFields },
      status,
    }),
    validateUpdate: (next, previous, warn) => [
      ...validateStatus(schema, next, previous, warn),
      ...validateScaleStatus(next, scale),
    ],
  };
  return {
    type,
    defaults,
    validate: (object, previous, warn) => [...validate(object, previous, warn), ...validateScale(object, scale)],
    warnings: finalizerWarnings,
    generationOf: (object) => ({ ...object, metadata: undefined, status: status ? undefined : object.status }),
    requiresResourceVersion: true,
    allowsBareFinalizers: true,
    fields:
      version.selectableFields &&
      Object.fromEntries(version.selectableFields.map(({ jsonPath }) => [jsonPath.slice(1), fieldReader(jsonPath)])),
    columns: printerColumns(version.additionalPrinterColumns),
    subresources: status && { status },
    scale: scale && scaleOf(scale),
    deprecation: deprecationOf(spec, version),
  };
}
