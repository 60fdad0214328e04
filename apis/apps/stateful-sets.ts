import { age, column } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors, invalid, nonNegative } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { dnsLabel } from "../../machinery/names.ts";
import { withTemplateDefaults } from "../core/pod/defaults.ts";
import {
  replicaScale,
  templateWarnings,
  validateCounts,
  validateReplicated,
  withoutGatedSpecFields,
} from "../core/pod/workload.ts";
import { containerColumns } from "../core/pod/workload-columns.ts";
import { claimSpecWarnings, validateClaimSpec, withClaimSpecDefaults } from "../core/storage/claim-spec.ts";
import { defineResource } from "../define.ts";
import type { StatefulSet, StatefulSetSpec, StatefulSetUpdateStrategy } from "../generated/apps.v1.ts";
import type { PersistentVolumeClaim, PodTemplateSpec } from "../generated/core.v1.ts";
import { among, each, holds, shape, text, unlessEmpty } from "../shared/combinators.ts";
import { validateCollisionCount } from "./rollout.ts";

const FROZEN = ["selector", "serviceName", "volumeClaimTemplates", "podManagementPolicy"] as const;

function withStrategyDefaults({ type, rollingUpdate }: StatefulSetUpdateStrategy): StatefulSetUpdateStrategy {
  if (type && (type !== "RollingUpdate" || !rollingUpdate)) return { type, rollingUpdate };
  return { type: "RollingUpdate", rollingUpdate: { partition: 0, ...rollingUpdate } };
}

function withClaimDefaults({ metadata, spec, status }: PersistentVolumeClaim): PersistentVolumeClaim {
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata,
    spec: withClaimSpecDefaults(spec),
    status: { phase: "Pending", ...status },
  };
}

function withDefaults({ spec, ...set }: StatefulSet): StatefulSet {
  return {
    ...set,
    spec: {
      replicas: 1,
      revisionHistoryLimit: 10,
      podManagementPolicy: "OrderedReady",
      ...spec,
      updateStrategy: withStrategyDefaults(spec.updateStrategy),
      persistentVolumeClaimRetentionPolicy: {
        whenDeleted: "Retain",
        whenScaled: "Retain",
        ...spec.persistentVolumeClaimRetentionPolicy,
      },
      template: withTemplateDefaults(spec.template),
      volumeClaimTemplates: spec.volumeClaimTemplates?.map(withClaimDefaults),
    },
  };
}

/** `maxUnavailable` is behind a feature gate too. */
function prepare(set: StatefulSet): StatefulSet {
  const { type, rollingUpdate } = set.spec.updateStrategy;
  const updateStrategy = { type, rollingUpdate: rollingUpdate && { partition: rollingUpdate.partition } };
  return withoutGatedSpecFields({ ...set, spec: { ...set.spec, updateStrategy } });
}

function* validateStrategy(strategy: StatefulSetUpdateStrategy, field: string): FieldErrors {
  const { type, rollingUpdate } = strategy;
  if (type === "RollingUpdate") yield* nonNegative(rollingUpdate?.partition, `${field}.rollingUpdate.partition`);
  else if (type !== "OnDelete") yield invalid(field, strategy, "must be 'RollingUpdate' or 'OnDelete'");
  else if (rollingUpdate)
    yield invalid(`${field}.rollingUpdate`, rollingUpdate, "only allowed for updateStrategy 'RollingUpdate'");
}

/** The template as the controller will complete it: each claim becomes a volume, in place of any of its name. */
function withClaimVolumes({ template, volumeClaimTemplates = [] }: StatefulSetSpec): PodTemplateSpec {
  const claims = new Set(volumeClaimTemplates.map(({ metadata }) => metadata.name ?? ""));
  const volumes = [
    ...Array.from(claims, (name) => ({ name, persistentVolumeClaim: { claimName: name } })),
    ...(template.spec.volumes ?? []).filter(({ name }) => !claims.has(name)),
  ];
  return { ...template, spec: { ...template.spec, volumes, hostname: undefined, subdomain: undefined } };
}

const retention = among("Retain", "Delete");

const validateSpec = shape<StatefulSetSpec>(
  {
    replicas: nonNegative,
    minReadySeconds: nonNegative,
    ordinals: shape({ start: nonNegative }),

    podManagementPolicy: holds(
      (policy) => policy === "OrderedReady" || policy === "Parallel",
      "must be 'OrderedReady' or 'Parallel'",
    ),
    updateStrategy: validateStrategy,
    persistentVolumeClaimRetentionPolicy: shape({ whenDeleted: retention, whenScaled: retention }),
  },
  (spec, field) => validateReplicated({ ...spec, template: withClaimVolumes(spec) }, "StatefulSet", field),
);

const validateFrozenSpec = shape<StatefulSetSpec>({
  serviceName: unlessEmpty(text(dnsLabel)),
  volumeClaimTemplates: each(shape({ spec: validateClaimSpec })),
});

export const statefulSets = defineResource<StatefulSet>({
  group: "apps",
  kind: "StatefulSet",
  names: { plural: "statefulsets", short: ["sts"], categories: ["all"] },
  scope: "Namespaced",
  nameRule: dnsLabel,

  defaults: withDefaults,
  prepareCreate: prepare,
  prepareUpdate: prepare,
  *validate({ spec }, previous) {
    yield* validateSpec(spec, "spec");
    if (!previous) yield* validateFrozenSpec(spec, "spec");
  },
  *validateUpdate(next, previous) {
    if (FROZEN.every((key) => deepEqual(next.spec[key], previous.spec[key]))) return;
    yield disallowed(
      "spec",
      "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden",
    );
  },
  *warnings(set, previous) {
    yield* templateWarnings(set, previous);
    for (const [i, { spec }] of (set.spec.volumeClaimTemplates ?? []).entries())
      yield* claimSpecWarnings(spec, `spec.volumeClaimTemplates[${i}].spec`);
    if ((set.spec.revisionHistoryLimit ?? 0) < 0) {
      yield "spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= 0 is recommended";
    }
  },
  generationOf: ({ spec }) => spec,

  subresources: {
    status: {
      *validateUpdate(next, previous) {
        yield* validateCounts(next.status, {
          observedGeneration: [],
          replicas: [],
          readyReplicas: ["replicas"],
          currentReplicas: ["replicas"],
          updatedReplicas: ["replicas"],
          availableReplicas: ["replicas", "readyReplicas"],
        });
        yield* validateCollisionCount(next, previous);
      },
    },
  },
  scale: replicaScale(({ spec }) => spec.selector),

  columns: [
    column("Ready", ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}`),
    age,
    ...containerColumns<StatefulSet>(({ spec }) => spec.template),
  ],
});
