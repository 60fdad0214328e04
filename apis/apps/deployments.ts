import { age, column } from "../../machinery/columns.ts";
import {
  disallowed,
  type FieldErrors,
  immutable,
  invalid,
  nonNegative,
  notSupported,
} from "../../machinery/field-errors.ts";
import { withTemplateDefaults } from "../core/pod/defaults.ts";
import {
  replicaScale,
  validateCounts,
  validateReplicated,
  withoutGatedSpecFields,
  workloadWarnings,
} from "../core/pod/workload.ts";
import { templateColumns } from "../core/pod/workload-columns.ts";
import { defineResource } from "../define.ts";
import type { Deployment, DeploymentSpec, DeploymentStrategy } from "../generated/apps.v1.ts";
import { shape } from "../shared/combinators.ts";
import { isZero, validateCollisionCount, validateShare, validateShareOfAll } from "./rollout.ts";

function withStrategyDefaults({ type = "RollingUpdate", rollingUpdate }: DeploymentStrategy): DeploymentStrategy {
  if (type !== "RollingUpdate") return { type, rollingUpdate };
  return { type, rollingUpdate: { maxUnavailable: "25%", maxSurge: "25%", ...rollingUpdate } };
}

function withDefaults({ spec, ...deployment }: Deployment): Deployment {
  return {
    ...deployment,
    spec: {
      replicas: 1,
      revisionHistoryLimit: 10,
      progressDeadlineSeconds: 600,
      ...spec,
      strategy: withStrategyDefaults(spec.strategy),
      template: withTemplateDefaults(spec.template),
    },
  };
}

function* validateStrategy(strategy: DeploymentStrategy, field: string): FieldErrors {
  const { type, rollingUpdate } = strategy;
  const at = `${field}.rollingUpdate`;
  if (type === "RollingUpdate") {
    const { maxUnavailable, maxSurge } = rollingUpdate ?? {};
    yield* validateShareOfAll(maxUnavailable, `${at}.maxUnavailable`);
    yield* validateShare(maxSurge, `${at}.maxSurge`);
    if (isZero(maxUnavailable) && isZero(maxSurge))
      yield invalid(`${at}.maxUnavailable`, maxUnavailable, "may not be 0 when `maxSurge` is 0");
  } else if (type !== "Recreate") yield notSupported(field, strategy, ["Recreate", "RollingUpdate"]);
  else if (rollingUpdate) yield disallowed(at, "may not be specified when strategy `type` is 'Recreate'");
}

const validateSpec = shape<DeploymentSpec>(
  {
    replicas: nonNegative,
    strategy: validateStrategy,
    minReadySeconds: nonNegative,
    revisionHistoryLimit: nonNegative,
    progressDeadlineSeconds: nonNegative,
  },
  (spec, field) => validateReplicated(spec, "Deployment", field),
  function* ({ progressDeadlineSeconds = 0, minReadySeconds = 0 }, field) {
    if (progressDeadlineSeconds <= minReadySeconds) {
      yield invalid(
        `${field}.progressDeadlineSeconds`,
        progressDeadlineSeconds,
        "must be greater than minReadySeconds",
      );
    }
  },
);

export const deployments = defineResource<Deployment>({
  group: "apps",
  kind: "Deployment",
  names: { plural: "deployments", short: ["deploy"], categories: ["all"] },
  scope: "Namespaced",

  defaults: withDefaults,
  prepareCreate: withoutGatedSpecFields,
  prepareUpdate: withoutGatedSpecFields,
  validate: ({ spec }) => validateSpec(spec, "spec"),
  validateUpdate: (next, previous) => immutable(next.spec.selector, previous.spec.selector, "spec.selector"),
  warnings: workloadWarnings,
  // Annotations are copied to the ReplicaSets, so the controller has to notice when they change.
  generationOf: ({ spec, metadata }) => ({ spec, annotations: metadata.annotations }),

  subresources: {
    status: {
      resetFields: [["spec"], ["metadata", "labels"]],
      prepareUpdate: ({ metadata, status }, previous) => ({
        ...previous,
        metadata: { ...metadata, labels: previous.metadata.labels },
        status: { ...status, terminatingReplicas: undefined },
      }),
      *validateUpdate(next, previous) {
        yield* validateCounts(next.status, {
          observedGeneration: [],
          replicas: [],
          updatedReplicas: ["replicas"],
          readyReplicas: ["replicas"],
          availableReplicas: ["replicas", "readyReplicas"],
          unavailableReplicas: [],
        });
        yield* validateCollisionCount(next, previous);
      },
    },
  },
  scale: replicaScale(({ spec }) => spec.selector),

  columns: [
    column("Ready", ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}`),
    column("Up-to-date", ({ status }) => status.updatedReplicas ?? 0),
    column("Available", ({ status }) => status.availableReplicas ?? 0),
    age,
    ...templateColumns<Deployment>(({ spec }) => spec),
  ],
});
