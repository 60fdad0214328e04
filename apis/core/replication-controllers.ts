import { type FieldErrors, nonNegative, required } from "../../machinery/field-errors.ts";
import { defineResource } from "../define.ts";
import type { ReplicationController } from "../generated/core.v1.ts";
import { withTemplateDefaults } from "./pod/defaults.ts";
import { replicaColumns, validateReplicaCounts } from "./pod/replica-counts.ts";
import { validateTemplate } from "./pod/validate-spec.ts";
import {
  replicaScale,
  validateLastingPods,
  validateSelectsTemplate,
  withoutGatedSpecFields,
  workloadWarnings,
} from "./pod/workload.ts";
import { templateColumns } from "./pod/workload-columns.ts";

function withDefaults({ metadata, spec, ...controller }: ReplicationController): ReplicationController {
  const labels = spec.template?.metadata.labels;
  return {
    ...controller,
    metadata: { labels, ...metadata },
    spec: { replicas: 1, selector: labels, ...spec, template: spec.template && withTemplateDefaults(spec.template) },
  };
}

function* validate({ spec: { replicas, minReadySeconds, selector, template } }: ReplicationController): FieldErrors {
  yield* nonNegative(replicas, "spec.replicas");
  yield* nonNegative(minReadySeconds, "spec.minReadySeconds");
  if (!selector) yield required("spec.selector");
  if (!template) return yield required("spec.template");
  yield* validateSelectsTemplate({ selector: { matchLabels: selector }, template }, "spec");
  yield* validateTemplate(template, "spec.template");
  yield* validateLastingPods(template, "ReplicationController", "spec.template");
}

export const replicationControllers = defineResource<ReplicationController>({
  group: "",
  kind: "ReplicationController",
  names: { plural: "replicationcontrollers", short: ["rc"], categories: ["all"] },
  scope: "Namespaced",

  defaults: withDefaults,
  prepareCreate: withoutGatedSpecFields,
  prepareUpdate: withoutGatedSpecFields,
  validate,
  warnings: workloadWarnings,
  generationOf: ({ spec }) => spec,
  propagation: "Orphan",

  subresources: { status: { validateUpdate: validateReplicaCounts } },
  scale: replicaScale(({ spec }) => ({ matchLabels: spec.selector })),

  fields: { "status.replicas": ({ status }) => String(status.replicas) },
  columns: [
    ...replicaColumns,
    ...templateColumns<ReplicationController>(({ spec }) => ({
      template: spec.template,
      selector: { matchLabels: spec.selector },
    })),
  ],
});
