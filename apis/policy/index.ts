import { age, column } from "../../machinery/columns.ts";
import { invalid, nonNegative } from "../../machinery/field-errors.ts";
import { pathSegment } from "../../machinery/names.ts";
import type { Resource } from "../../machinery/resource.ts";
import { validateLabelSelector } from "../../machinery/selectors/selector.ts";
import { validateShareOfAll } from "../apps/rollout.ts";
import { defineResource } from "../define.ts";
import type {
  PodDisruptionBudget,
  PodDisruptionBudgetSpec,
  PodDisruptionBudgetStatus,
} from "../generated/policy.v1.ts";
import { among, type Rule, shape } from "../shared/combinators.ts";
import { conditions } from "../shared/conditions.ts";

const spec: Rule<PodDisruptionBudgetSpec> = shape(
  {
    minAvailable: validateShareOfAll,
    maxUnavailable: validateShareOfAll,
    selector: validateLabelSelector,
    unhealthyPodEvictionPolicy: among("AlwaysAllow", "IfHealthyBudget"),
  },
  (bounds, field) =>
    bounds.minAvailable === undefined || bounds.maxUnavailable === undefined
      ? []
      : [invalid(field, bounds, "minAvailable and maxUnavailable cannot be both set")],
);

const status: Rule<PodDisruptionBudgetStatus> = shape({
  conditions,
  disruptionsAllowed: nonNegative,
  currentHealthy: nonNegative,
  desiredHealthy: nonNegative,
  expectedPods: nonNegative,
});

export const podDisruptionBudgets = defineResource<PodDisruptionBudget>({
  group: "policy",
  kind: "PodDisruptionBudget",
  names: { plural: "poddisruptionbudgets", short: ["pdb"] },
  scope: "Namespaced",
  nameRule: pathSegment,
  requiresResourceVersion: true,
  subresources: { status: { validateUpdate: (next) => status(next.status, "status") } },

  validate: (budget) => spec(budget.spec, "spec"),
  generationOf: ({ spec }) => spec,

  columns: [
    column("Min Available", ({ spec }) => String(spec.minAvailable ?? "N/A")),
    column("Max Unavailable", ({ spec }) => String(spec.maxUnavailable ?? "N/A")),
    column("Allowed Disruptions", ({ status }) => status.disruptionsAllowed, { type: "integer" }),
    age,
  ],
});

export const resources: Resource[] = [podDisruptionBudgets];
