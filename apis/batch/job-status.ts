import { anyIsTrue } from "../../machinery/conditions.ts";
import { duplicate, type FieldErrors, invalid, nonNegative, required } from "../../machinery/field-errors.ts";
import type { Job, JobStatus } from "../generated/batch.v1.ts";
import { INDEXES_FORMAT, overlap, parseIndexes } from "./indexes.ts";

export function isIn({ conditions }: JobStatus, wanted: string): boolean {
  return anyIsTrue(conditions, wanted);
}

const EXCLUSIVE = [
  ["Complete", "Failed"],
  ["Complete", "FailureTarget"],
  ["SuccessCriteriaMet", "Failed"],
  ["SuccessCriteriaMet", "FailureTarget"],
] as const;
/** A Job announces its end before it has stopped its pods. */
const ANNOUNCED_BY = { Complete: "SuccessCriteriaMet", Failed: "FailureTarget" };

function* validateConditions(status: JobStatus, previous: JobStatus): FieldErrors {
  const refuse = (detail: string): FieldErrors => [invalid("status.conditions", status.conditions, detail)];
  for (const [one, other] of EXCLUSIVE) {
    if (isIn(status, one) && isIn(status, other)) yield* refuse(`cannot set ${one}=True and ${other}=true conditions`);
  }
  for (const [end, announcement] of Object.entries(ANNOUNCED_BY)) {
    if (isIn(status, end) && !isIn(status, announcement))
      yield* refuse(`cannot set ${end}=True condition without the ${announcement}=true condition`);
    for (const type of [end, announcement]) {
      if (isIn(previous, type) && !isIn(status, type))
        yield* refuse(`cannot disable the terminal ${type}=True condition`);
    }
  }
}

function* validateTimes({ spec, status }: Job, previous: JobStatus): FieldErrors {
  const { startTime, completionTime } = status;
  const at = "status.completionTime";
  if (!completionTime && isIn(status, "Complete")) yield required(at, "completionTime is required for Complete jobs");
  if (completionTime && !isIn(status, "Complete"))
    yield invalid(at, completionTime, "cannot set completionTime when there is no Complete=True condition");
  if (completionTime && startTime && completionTime < startTime)
    yield invalid(at, completionTime, "must be equal to or after `startTime`");
  if (completionTime && previous.completionTime && completionTime !== previous.completionTime)
    yield invalid(at, completionTime, "field is immutable");
  if (previous.startTime && startTime !== previous.startTime && !spec.suspend) {
    yield required("status.startTime", "startTime cannot be removed for unsuspended job");
  }
}

function* validateFinished({ spec, status }: Job): FieldErrors {
  const { active, terminating, startTime, uncountedTerminatedPods: uncounted } = status;
  if (active) yield invalid("status.active", active, "active>0 is invalid for finished job");
  if (terminating) yield invalid("status.terminating", terminating, "terminating>0 is invalid for finished job");
  if (!startTime && !(spec.suspend && spec.completions === 0))
    yield required("status.startTime", "startTime is required for finished job");
  if (uncounted?.failed || uncounted?.succeeded)
    yield invalid("status.uncountedTerminatedPods", uncounted, "must be empty for finished job");
}

function* validateCounters({ spec, status }: Job, previous: JobStatus): FieldErrors {
  for (const key of ["active", "succeeded", "failed", "ready", "terminating"] as const)
    yield* nonNegative(status[key], `status.${key}`);
  if ((status.ready ?? 0) > (status.active ?? 0))
    yield invalid("status.ready", status.ready, "cannot set more ready pods than active");
  // Scaling an elastic Job down forgets the successes of the indexes that it loses.
  const isElastic = spec.completionMode === "Indexed" && spec.completions === spec.parallelism;
  for (const key of isElastic ? (["failed"] as const) : (["failed", "succeeded"] as const)) {
    if ((status[key] ?? 0) < (previous[key] ?? 0))
      yield invalid(`status.${key}`, status[key] ?? 0, `cannot decrease the ${key} counter`);
  }
  const seen = new Set<string>();
  for (const key of ["succeeded", "failed"] as const) {
    for (const [i, uid] of (status.uncountedTerminatedPods?.[key] ?? []).entries()) {
      const at = `status.uncountedTerminatedPods.${key}[${i}]`;
      if (!uid) yield invalid(at, uid, "must not be empty");
      else if (seen.has(uid)) yield duplicate(at, uid);
      seen.add(uid);
    }
  }
}

/** Lists that did not change are left alone, since the Job may have shrunk beneath them. */
function* validateIndexes({ spec, status }: Job, previous: JobStatus): FieldErrors {
  const { completedIndexes, failedIndexes } = status;
  const { completions = Number.POSITIVE_INFINITY } = spec;
  const completed = parseIndexes(completedIndexes, completions);
  const failed = parseIndexes(failedIndexes, completions);
  if (completedIndexes !== previous.completedIndexes && completedIndexes) {
    if (spec.completionMode !== "Indexed")
      yield invalid(
        "status.completedIndexes",
        completedIndexes,
        "cannot set non-empty completedIndexes when non-indexed completion mode",
      );
    else if (!completed) yield invalid("status.completedIndexes", completedIndexes, INDEXES_FORMAT);
  }
  if (failedIndexes !== previous.failedIndexes && failedIndexes !== undefined) {
    if (spec.backoffLimitPerIndex === undefined)
      yield invalid(
        "status.failedIndexes",
        failedIndexes,
        "cannot set non-null failedIndexes when backoffLimitPerIndex is null",
      );
    else if (!failed) yield invalid("status.failedIndexes", failedIndexes, INDEXES_FORMAT);
  }
  if (completed && failed && overlap(completed, failed))
    yield invalid("status.failedIndexes", failedIndexes, "failedIndexes and completedIndexes are overlapping");
}

export function* validateJobStatus(job: Job, { status: previous }: Job): FieldErrors {
  yield* validateCounters(job, previous);
  yield* validateConditions(job.status, previous);
  yield* validateTimes(job, previous);
  yield* validateIndexes(job, previous);
  if (isIn(job.status, "Complete") || isIn(job.status, "Failed")) yield* validateFinished(job);
}
