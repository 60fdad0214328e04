import { type FieldErrors, immutable, invalid, matches } from "../../machinery/field-errors.ts";
import { dnsSubdomain } from "../../machinery/names.ts";
import { validateLabelSelector } from "../../machinery/selectors/selector.ts";
import { adviceOnLabel } from "../core/node-labels.ts";
import { defineResource } from "../define.ts";
import type { CSIStorageCapacity } from "../generated/storage.v1.ts";

function* validate({ nodeTopology, storageClassName, capacity }: CSIStorageCapacity): FieldErrors {
  yield* validateLabelSelector(nodeTopology, "nodeTopology");
  yield* matches(storageClassName, dnsSubdomain, "storageClassName");
  if (capacity?.startsWith("-")) yield invalid("capacity", capacity, "must be greater than or equal to 0");
}

function* warnings({
  nodeTopology: { matchExpressions = [], matchLabels = {} } = {},
}: CSIStorageCapacity): Iterable<string> {
  for (const key of [...matchExpressions.map(({ key }) => key), ...Object.keys(matchLabels)]) {
    const advice = adviceOnLabel(key);
    if (advice) yield `nodeTopology: ${key} is ${advice}`;
  }
}

export const csiStorageCapacities = defineResource<CSIStorageCapacity>({
  group: "storage.k8s.io",
  kind: "CSIStorageCapacity",
  names: { plural: "csistoragecapacities" },
  scope: "Namespaced",
  requiresResourceVersion: true,

  validate,
  validateUpdate: (next, previous) =>
    (["nodeTopology", "storageClassName"] as const).flatMap((key) => immutable(next[key], previous[key], key)),
  warnings,
});
