import type { Resource } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import type { HorizontalPodAutoscaler as V1 } from "../generated/autoscaling.v1.ts";
import type { HorizontalPodAutoscaler as V2 } from "../generated/autoscaling.v2.ts";
import { columns } from "./columns.ts";
import { conversion, toV1, toV2, withoutCarriers } from "./conversion.ts";
import { validate, validateStatus, withDefaults } from "./v2.ts";

const autoscalers = {
  group: "autoscaling",
  kind: "HorizontalPodAutoscaler",
  names: { plural: "horizontalpodautoscalers", short: ["hpa"], categories: ["all"] },
  scope: "Namespaced",
  conversion,
} as const;

const v2 = defineResource<V2>({
  ...autoscalers,
  version: "v2",
  subresources: { status: { validateUpdate: validateStatus } },
  defaults: (autoscaler) => withDefaults(withoutCarriers(autoscaler)),
  validate,
  columns,
});

/** Some of v1's spec and status are in its annotations, so its endpoints take their parts in v2's terms. */
const v1 = defineResource<V1>({
  ...autoscalers,
  storedAs: v2,
  subresources: {
    status: {
      prepareUpdate: (next, previous) => toV1({ ...toV2(next), spec: toV2(previous).spec }),
      validateUpdate: (next) => validateStatus(toV2(next)),
    },
  },
  defaults: (autoscaler) => ({
    ...autoscaler,
    spec: {
      ...autoscaler.spec,
      minReplicas: autoscaler.spec.minReplicas ?? 1,
      targetCPUUtilizationPercentage: toV1(toV2(autoscaler)).spec.targetCPUUtilizationPercentage,
    },
  }),
  prepareCreate: (autoscaler) => toV1({ ...toV2(autoscaler), status: { desiredReplicas: 0, currentMetrics: null } }),
  prepareUpdate: (next, previous) => toV1({ ...toV2(next), status: toV2(previous).status }),
  validate: (autoscaler) => validate(toV2(autoscaler)),
  columns: columns.map((column) => ({ ...column, cell: (autoscaler, now) => column.cell(toV2(autoscaler), now) })),
});

export const resources: Resource[] = [v2, v1];
