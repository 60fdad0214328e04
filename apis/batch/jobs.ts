import { age, column, humanDuration } from "../../machinery/columns.ts";
import { type FieldErrors, immutable, invalid } from "../../machinery/field-errors.ts";
import { dnsLabel, labelValue } from "../../machinery/names.ts";
import { withMetadata } from "../../machinery/object.ts";
import { withoutNodeAffinity } from "../core/pod/update.ts";
import { withoutGatedSpecFields, workloadWarnings } from "../core/pod/workload.ts";
import { templateColumns } from "../core/pod/workload-columns.ts";
import { defineResource } from "../define.ts";
import type { Job } from "../generated/batch.v1.ts";
import type { PodTemplateSpec } from "../generated/core.v1.ts";
import { validateJobSelector, withGeneratedSelector } from "./job-selector.ts";
import { validateJobSpec, withJobTemplateDefaults } from "./job-spec.ts";
import { isIn, validateJobStatus } from "./job-status.ts";

const FROZEN = [
  "selector",
  "completionMode",
  "podFailurePolicy",
  "backoffLimitPerIndex",
  "managedBy",
  "successPolicy",
] as const;

/** Waits for the selector, so that a new Job also inherits the labels that come with that. */
function withInheritedLabels(job: Job): Job {
  return job.metadata.labels || !(job.spec.selector?.matchLabels || job.spec.manualSelector)
    ? job
    : withMetadata(job, { labels: job.spec.template.metadata.labels });
}

function withDefaults({ spec, ...job }: Job): Job {
  return withInheritedLabels({
    ...job,
    spec: {
      completions: spec.parallelism === undefined ? 1 : undefined,
      parallelism: 1,
      backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
      completionMode: "NonIndexed",
      suspend: false,
      manualSelector: false,
      podReplacementPolicy: spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed",
      ...withJobTemplateDefaults(spec),
    },
  });
}

function prepareCreate(sent: Job): Job {
  const job = withGeneratedSelector(withoutGatedSpecFields(sent));
  // Of a template without labels of its own, a name that does not fit in a label is blamed on the template alone.
  const isRefused = !sent.spec.template.metadata.labels && labelValue(job.metadata.name ?? "").length > 0;
  return isRefused ? job : withInheritedLabels(job);
}

function* validate(job: Job, previous: Job | undefined): FieldErrors {
  const { metadata, spec } = job;
  yield* validateJobSpec(spec, "spec");
  yield* validateJobSelector(job);
  if (previous || spec.completionMode !== "Indexed" || (spec.completions ?? 0) <= 0) return;
  const hostname = `${metadata.name ?? ""}-${(spec.completions ?? 0) - 1}`;
  if (dnsLabel(hostname).length)
    yield invalid("metadata.name", metadata.name, `will not able to create pod with invalid DNS label: ${hostname}`);
}

/** A queue may place a Job that it holds back. */
function withoutPlacement({ metadata, spec }: PodTemplateSpec): PodTemplateSpec {
  return {
    metadata: { ...metadata, labels: undefined, annotations: undefined },
    spec: {
      ...spec,
      affinity: withoutNodeAffinity(spec.affinity),
      nodeSelector: undefined,
      tolerations: undefined,
      schedulingGates: undefined,
    },
  };
}

function* validateUpdate({ spec }: Job, { spec: previous, status }: Job): FieldErrors {
  for (const key of FROZEN) yield* immutable(spec[key], previous[key], `spec.${key}`);
  const isHeldBack = previous.suspend && !status.startTime;
  yield* isHeldBack
    ? immutable(withoutPlacement(spec.template), withoutPlacement(previous.template), "spec.template")
    : immutable(spec.template, previous.template, "spec.template");

  if (spec.completionMode !== "Indexed") yield* immutable(spec.completions, previous.completions, "spec.completions");
  else if (
    spec.completions !== undefined &&
    spec.completions !== previous.completions &&
    spec.completions !== spec.parallelism
  ) {
    yield invalid("spec.completions", spec.completions, "can only be modified in tandem with spec.parallelism");
  }
}

function showStatus({ metadata, status }: Job): string {
  const reached = (...types: string[]): string | undefined => types.find((type) => isIn(status, type));
  const unfinished = metadata.deletionTimestamp
    ? "Terminating"
    : reached("Suspended", "FailureTarget", "SuccessCriteriaMet");
  return reached("Complete", "Failed") ?? unfinished ?? "Running";
}

function showCompletions({ spec: { completions, parallelism = 0 }, status: { succeeded = 0 } }: Job): string {
  return `${succeeded}/${completions ?? (parallelism > 1 ? `1 of ${parallelism}` : 1)}`;
}

function showDuration({ status: { startTime, completionTime } }: Job, now: number): string {
  return startTime ? humanDuration((completionTime ? Date.parse(completionTime) : now) - Date.parse(startTime)) : "";
}

export const jobs = defineResource<Job>({
  group: "batch",
  kind: "Job",
  names: { plural: "jobs", categories: ["all"] },
  scope: "Namespaced",

  defaults: withDefaults,
  prepareCreate,
  prepareUpdate: withoutGatedSpecFields,
  validate,
  validateUpdate,
  warnings: workloadWarnings,
  generationOf: ({ spec }) => spec,
  propagation: "Orphan",
  propagationWarning:
    "child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning",

  subresources: { status: { validateUpdate: validateJobStatus } },

  fields: { "status.successful": ({ status }) => String(status.succeeded ?? 0) },
  columns: [
    column("Status", showStatus),
    column("Completions", showCompletions),
    column("Duration", showDuration),
    age,
    ...templateColumns<Job>(({ spec }) => spec),
  ],
});
