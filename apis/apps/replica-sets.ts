import { immutable, nonNegative } from "../../machinery/field-errors.ts";
import { withTemplateDefaults } from "../core/pod/defaults.ts";
import { replicaColumns, validateReplicaCounts } from "../core/pod/replica-counts.ts";
import { replicaScale, validateReplicated, withoutGatedSpecFields, workloadWarnings } from "../core/pod/workload.ts";
import { templateColumns } from "../core/pod/workload-columns.ts";
import { defineResource } from "../define.ts";
import type { ReplicaSet } from "../generated/apps.v1.ts";

export const replicaSets = defineResource<ReplicaSet>({
  group: "apps",
  kind: "ReplicaSet",
  names: { plural: "replicasets", short: ["rs"], categories: ["all"] },
  scope: "Namespaced",

  defaults: ({ spec, ...set }) => ({
    ...set,
    spec: { replicas: 1, ...spec, template: withTemplateDefaults(spec.template) },
  }),
  prepareCreate: withoutGatedSpecFields,
  prepareUpdate: withoutGatedSpecFields,
  *validate({ spec }) {
    yield* nonNegative(spec.replicas, "spec.replicas");
    yield* nonNegative(spec.minReadySeconds, "spec.minReadySeconds");
    yield* validateReplicated(spec, "ReplicaSet", "spec");
  },
  validateUpdate: (next, previous) => immutable(next.spec.selector, previous.spec.selector, "spec.selector"),
  warnings: workloadWarnings,
  generationOf: ({ spec }) => spec,

  subresources: {
    status: {
      prepareUpdate: ({ metadata, status }, previous) => ({
        ...previous,
        metadata,
        status: { ...status, terminatingReplicas: undefined },
      }),
      validateUpdate: validateReplicaCounts,
    },
  },
  scale: replicaScale(({ spec }) => spec.selector),

  fields: { "status.replicas": ({ status }) => String(status.replicas) },
  columns: [...replicaColumns, ...templateColumns<ReplicaSet>(({ spec }) => spec)],
});
