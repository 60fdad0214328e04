import { age, column } from "../../machinery/columns.ts";
import { duplicate, type FieldErrors, immutable, oneOf } from "../../machinery/field-errors.ts";
import { qualifiedName } from "../../machinery/names.ts";
import { adviceOnLabel } from "../core/node-labels.ts";
import { defineResource } from "../define.ts";
import type { TopologySelectorTerm } from "../generated/core.v1.ts";
import type { StorageClass } from "../generated/storage.v1.ts";
import { all, distinct, each, needs, shape, text } from "../shared/combinators.ts";
import { type ClassView, classView } from "../shared/default-class.ts";
import { provisionerName, validateParameters, validateUnchanged } from "./parameters.ts";

export type StorageClassView = ClassView & { allowsExpansion: boolean };

const DEFAULT_MARKERS = [
  "storageclass.kubernetes.io/is-default-class",
  "storageclass.beta.kubernetes.io/is-default-class",
];

const topologyTerm = shape<TopologySelectorTerm>({
  matchLabelExpressions: all(
    each(shape({ key: text(qualifiedName), values: distinct((value) => value) }, needs("values"))),
    distinct(({ key }) => key, ".key"),
  ),
});

/** Neither the order of expressions nor that of their values matters. */
function identityOf({ matchLabelExpressions = [] }: TopologySelectorTerm): string {
  return JSON.stringify(matchLabelExpressions.map(({ key, values }) => [key, ...[...new Set(values)].sort()]).sort());
}

function* validate(storageClass: StorageClass): FieldErrors {
  const { provisioner, parameters, reclaimPolicy, volumeBindingMode, allowedTopologies = [] } = storageClass;
  yield* provisionerName(provisioner, "provisioner");
  yield* validateParameters(parameters);
  yield* oneOf(reclaimPolicy || undefined, ["Delete", "Retain"], "reclaimPolicy");
  yield* oneOf(volumeBindingMode, ["Immediate", "WaitForFirstConsumer"], "volumeBindingMode");
  yield* each(topologyTerm)(allowedTopologies, "allowedTopologies");
  // Kubernetes reports an empty term as a duplicate too.
  const seen = new Set([identityOf({})]);
  for (const [i, identity] of allowedTopologies.map(identityOf).entries()) {
    if (seen.has(identity)) yield duplicate(`allowedTopologies[${i}].matchLabelExpressions`, "");
    seen.add(identity);
  }
}

function* validateUpdate(next: StorageClass, previous: StorageClass): FieldErrors {
  yield* validateUnchanged(next, previous, ["parameters", "provisioner", "reclaimPolicy"]);
  yield* immutable(next.volumeBindingMode, previous.volumeBindingMode, "volumeBindingMode");
}

function* warnings({ allowedTopologies = [] }: StorageClass): Iterable<string> {
  for (const [i, { matchLabelExpressions = [] }] of allowedTopologies.entries()) {
    for (const [j, { key }] of matchLabelExpressions.entries()) {
      const advice = adviceOnLabel(key);
      if (advice) yield `allowedTopologies[${i}].matchLabelExpressions[${j}].key: ${advice}`;
    }
  }
}

function view(storageClass: StorageClass): StorageClassView {
  return {
    ...classView(storageClass, ...DEFAULT_MARKERS),
    allowsExpansion: storageClass.allowVolumeExpansion ?? false,
  };
}

function shownName(storageClass: StorageClass): string {
  const { name, isDefault } = view(storageClass);
  return isDefault ? `${name} (default)` : name;
}

export const storageClasses = defineResource<StorageClass>({
  group: "storage.k8s.io",
  kind: "StorageClass",
  names: { plural: "storageclasses", short: ["sc"] },
  scope: "Cluster",
  returnsDeleted: true,

  defaults: (storageClass) => ({ reclaimPolicy: "Delete", volumeBindingMode: "Immediate", ...storageClass }),
  validate,
  validateUpdate,
  warnings,
  configurationView: view,

  columns: [
    column("Name", shownName, { format: "name" }),
    column("Provisioner", ({ provisioner }) => provisioner),
    column("ReclaimPolicy", ({ reclaimPolicy }) => reclaimPolicy ?? ""),
    column("VolumeBindingMode", ({ volumeBindingMode }) => volumeBindingMode ?? ""),
    column("AllowVolumeExpansion", ({ allowVolumeExpansion }) => allowVolumeExpansion ?? false),
    age,
  ],
});
