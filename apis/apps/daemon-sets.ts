import { age, column } from "../../machinery/columns.ts";
import {
  type FieldErrors,
  immutable,
  invalid,
  nonNegative,
  notSupported,
  required,
} from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { withMetadata } from "../../machinery/object.ts";
import { validateLabelSelector } from "../../machinery/selectors/selector.ts";
import { withTemplateDefaults } from "../core/pod/defaults.ts";
import { validateTemplate } from "../core/pod/validate-spec.ts";
import {
  isEmptySelector,
  templateWarnings,
  validateCounts,
  validateLastingPods,
  validateSelectsTemplate,
  withoutGatedSpecFields,
} from "../core/pod/workload.ts";
import { templateColumns } from "../core/pod/workload-columns.ts";
import { defineResource } from "../define.ts";
import type { DaemonSet, DaemonSetSpec, DaemonSetUpdateStrategy } from "../generated/apps.v1.ts";
import { countColumn, showSelector } from "../shared/columns.ts";
import { shape } from "../shared/combinators.ts";
import { isZero, validateCollisionCount, validateShareOfAll } from "./rollout.ts";

/** Counts the changes of the template. The controller labels pods with it. */
const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

function withStrategyDefaults({
  type = "RollingUpdate",
  rollingUpdate,
}: DaemonSetUpdateStrategy): DaemonSetUpdateStrategy {
  if (type !== "RollingUpdate") return { type, rollingUpdate };
  return { type, rollingUpdate: { maxUnavailable: 1, maxSurge: 0, ...rollingUpdate } };
}

function templateGenerationOf({ metadata }: DaemonSet): number {
  const generation = Number(metadata.annotations?.[TEMPLATE_GENERATION]);
  return Number.isSafeInteger(generation) ? generation : 0;
}

function withTemplateGeneration(set: DaemonSet, generation: number): DaemonSet {
  return withMetadata(set, { annotations: { ...set.metadata.annotations, [TEMPLATE_GENERATION]: String(generation) } });
}

function prepareUpdate(next: DaemonSet, previous: DaemonSet): DaemonSet {
  const set = withoutGatedSpecFields(next);
  const { type } = daemonSets;
  const before = type.spelledLike?.(previous, set) ?? previous;
  const changes = deepEqual(type.conform(set).spec.template, before.spec.template) ? 0 : 1;
  return withTemplateGeneration(set, templateGenerationOf(previous) + changes);
}

function* validateStrategy(strategy: DaemonSetUpdateStrategy, field: string): FieldErrors {
  if (strategy.type === "OnDelete") return;
  if (strategy.type !== "RollingUpdate") return yield notSupported(field, strategy, ["RollingUpdate", "OnDelete"]);
  const { maxUnavailable, maxSurge } = strategy.rollingUpdate ?? {};
  const at = `${field}.rollingUpdate`;
  yield* validateShareOfAll(maxUnavailable, `${at}.maxUnavailable`);
  yield* validateShareOfAll(maxSurge, `${at}.maxSurge`);
  if (isZero(maxUnavailable) !== isZero(maxSurge)) return;
  yield isZero(maxSurge)
    ? required(`${at}.maxUnavailable`, "cannot be 0 when maxSurge is 0")
    : invalid(`${at}.maxSurge`, maxSurge, "may not be set when maxUnavailable is non-zero");
}

const validateSpec = shape<DaemonSetSpec>(
  {
    template: validateTemplate,
    minReadySeconds: nonNegative,
    updateStrategy: validateStrategy,
    revisionHistoryLimit: nonNegative,
  },
  function* (spec, field) {
    const { selector, template } = spec;
    const faults = [...validateLabelSelector(selector, `${field}.selector`)];
    yield* faults.length ? faults : validateSelectsTemplate(spec, field);
    if (selector && isEmptySelector(selector))
      yield invalid(`${field}.selector`, selector, "empty selector is invalid for daemonset");
    yield* validateLastingPods(template, "DaemonSet", `${field}.template`);
  },
);

export const daemonSets = defineResource<DaemonSet>({
  group: "apps",
  kind: "DaemonSet",
  names: { plural: "daemonsets", short: ["ds"], categories: ["all"] },
  scope: "Namespaced",

  defaults: ({ spec, ...set }) => ({
    // The annotation is there from decoding on, so the creator comes to own it.
    ...withTemplateGeneration({ ...set, spec }, templateGenerationOf({ ...set, spec })),
    spec: {
      revisionHistoryLimit: 10,
      ...spec,
      updateStrategy: withStrategyDefaults(spec.updateStrategy),
      template: withTemplateDefaults(spec.template),
    },
  }),
  prepareCreate: (set) => withTemplateGeneration(withoutGatedSpecFields(set), Math.max(1, templateGenerationOf(set))),
  prepareUpdate,
  validate: ({ spec }) => validateSpec(spec, "spec"),
  validateUpdate: (next, previous) => immutable(next.spec.selector, previous.spec.selector, "spec.selector"),
  warnings: templateWarnings,
  generationOf: ({ spec }) => spec,

  subresources: {
    status: {
      prepareUpdate: (next, previous) =>
        withTemplateGeneration({ ...next, spec: previous.spec }, templateGenerationOf(previous)),
      *validateUpdate(next, previous) {
        yield* validateCounts(next.status, {
          observedGeneration: [],
          currentNumberScheduled: [],
          desiredNumberScheduled: [],
          updatedNumberScheduled: [],
          numberMisscheduled: [],
          numberReady: [],
          numberAvailable: [],
          numberUnavailable: [],
        });
        yield* validateCollisionCount(next, previous);
      },
    },
  },

  columns: [
    countColumn("Desired", ({ status }) => status.desiredNumberScheduled),
    countColumn("Current", ({ status }) => status.currentNumberScheduled),
    countColumn("Ready", ({ status }) => status.numberReady),
    countColumn("Up-to-date", ({ status }) => status.updatedNumberScheduled),
    countColumn("Available", ({ status }) => status.numberAvailable),
    column("Node Selector", ({ spec }) => showSelector({ matchLabels: spec.template.spec.nodeSelector })),
    age,
    ...templateColumns<DaemonSet>(({ spec }) => spec),
  ],
});
