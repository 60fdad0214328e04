import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, immutable, matches } from "../../machinery/field-errors.ts";
import { validateLabels } from "../../machinery/metadata.ts";
import { dnsLabel } from "../../machinery/names.ts";
import type { Resource } from "../../machinery/resource.ts";
import { adviceOnLabel } from "../core/node-labels.ts";
import { validateRequirements } from "../core/pod/resources.ts";
import { validateToleration } from "../core/pod/scheduling.ts";
import { defineResource } from "../define.ts";
import type { Toleration } from "../generated/core.v1.ts";
import type { RuntimeClass } from "../generated/node.v1.ts";
import { all, distinct, each } from "../shared/combinators.ts";

export type RuntimeClassView = Pick<RuntimeClass, "overhead" | "scheduling">;

const tolerations = all<readonly Toleration[]>(
  (items, field) => each(validateToleration)(items, `${field}.tolerations`),
  distinct(({ key, operator, value, effect }) => JSON.stringify({ key, operator, value, effect })),
);

function* validate({ handler, overhead, scheduling }: RuntimeClass): FieldErrors {
  yield* matches(handler, dnsLabel, "handler");
  if (overhead?.podFixed) yield* validateRequirements({ limits: overhead.podFixed }, "overhead");
  yield* validateLabels(scheduling?.nodeSelector, "scheduling.nodeSelector");
  yield* tolerations(scheduling?.tolerations ?? [], "scheduling.tolerations");
}

function* warnings({ scheduling }: RuntimeClass): Iterable<string> {
  for (const key of Object.keys(scheduling?.nodeSelector ?? {})) {
    const advice = adviceOnLabel(key);
    if (advice) yield `scheduling.nodeSelector: ${advice}`;
  }
}

export const runtimeClasses = defineResource<RuntimeClass>({
  group: "node.k8s.io",
  kind: "RuntimeClass",
  names: { plural: "runtimeclasses" },
  scope: "Cluster",
  createsOnUpdate: true,
  requiresResourceVersion: true,

  validate,
  validateUpdate: (next, previous) => immutable(next.handler, previous.handler, "handler"),
  warnings,
  configurationView: ({ overhead, scheduling }): RuntimeClassView => ({ overhead, scheduling }),

  columns: [column("Handler", ({ handler }) => handler), age],
});

export const resources: Resource[] = [runtimeClasses];
