import { countIndexes, type Interval, parseIndexes } from "../../../apis/batch/indexes.ts";
import { isIn } from "../../../apis/batch/job-status.ts";
import { hasEnded } from "../../../apis/core/pod/conditions.ts";
import { batch, core } from "../../../client/index.ts";
import { conditionOf, truth, withCondition } from "../../../machinery/conditions.ts";
import { timestamp } from "../../../machinery/object.ts";
import type { ControllerContext } from "../../context.ts";
import { earliest, WRITES_PER_RUN } from "../loop.ts";
import { nonZero, reportStatus } from "../status.ts";
import { claim, remove } from "./ownership.ts";
import { createPods, deletePods, isActive, isReady, type NewPod, podOf } from "./pods.ts";

const INDEX = "batch.kubernetes.io/job-completion-index";
/** The condition that announces a Job's end, the one that follows once its pods have stopped, and why. */
type Ending = { readonly types: readonly [string, string]; readonly reason?: string; readonly message?: string };
const SUCCESS = ["SuccessCriteriaMet", "Complete"] as const;
const FAILURE = ["FailureTarget", "Failed"] as const;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 360_000;
/** A real pod takes seconds to run, and Helm counts on that: it waits in vain for a hook that is gone before it looks. */
const MIN_TTL_SECONDS = 4;

/** When failed pods may be replaced, if that is still to come. */
function retryTime(failed: readonly core.Pod[], now: number): number | undefined {
  const ends = failed.map(
    ({ status }) => conditionOf(status.conditions, "PodReadyToStartContainers")?.lastTransitionTime,
  );
  const last = ends.reduce((latest, end) => Math.max(latest, Date.parse(end ?? "") || 0), 0);
  const time = last + Math.min(FIRST_BACKOFF_MS * 2 ** (failed.length - 1), MAX_BACKOFF_MS);
  return time > now ? time : undefined;
}

function indexOf({ metadata }: core.Pod): number {
  return Number(metadata.annotations?.[INDEX]);
}

function completedIndexes({ spec, status }: batch.Job, succeeded: readonly core.Pod[]): Interval[] {
  const { completions = 0 } = spec;
  const known = parseIndexes(status.completedIndexes, Number.POSITIVE_INFINITY) ?? [];
  const all = [...known, ...succeeded.map((pod): Interval => [indexOf(pod), indexOf(pod)])];
  const merged: Interval[] = [];
  for (const [first, last] of all.filter(([first]) => first >= 0 && first < completions).sort(([a], [b]) => a - b)) {
    const joined = first <= (merged.at(-1)?.[1] ?? -2) + 1 ? merged.pop() : undefined;
    merged.push([joined?.[0] ?? first, Math.min(completions - 1, Math.max(last, joined?.[1] ?? last))]);
  }
  return merged;
}

function* indexedPods(job: batch.Job, completed: readonly Interval[], active: readonly core.Pod[]): Generator<NewPod> {
  const running = new Set(active.map(indexOf));
  let index = 0;
  for (const [first, last] of [...completed, [job.spec.completions ?? 0, 0] as const]) {
    for (; index < first; index++) {
      if (running.has(index)) continue;
      const [marks, hostname] = [{ [INDEX]: String(index) }, `${job.metadata.name}-${index}`];
      const { metadata, spec } = podOf(job, { generateName: `${hostname}-`, labels: marks, annotations: marks });
      yield { metadata, spec: { ...spec, hostname } };
    }
    index = last + 1;
  }
}

function deadlineOf(
  { activeDeadlineSeconds, suspend }: batch.JobSpec,
  startTime: string | undefined,
): number | undefined {
  if (activeDeadlineSeconds === undefined || suspend || !startTime) return undefined;
  return Date.parse(startTime) + Number(activeDeadlineSeconds) * 1000;
}

function endingOf(spec: batch.JobSpec, status: batch.JobStatus, now: number): Ending | undefined {
  const { succeeded = 0, failed = 0, active, conditions, startTime } = status;
  for (const types of [SUCCESS, FAILURE]) {
    const { reason, message } = conditionOf(conditions, types[0]) ?? {};
    if (isIn(status, types[0])) return { types, reason, message };
  }
  if (failed > (spec.backoffLimit ?? 0))
    return { types: FAILURE, reason: "BackoffLimitExceeded", message: "Job has reached the specified backoff limit" };
  if (succeeded >= (spec.completions ?? 1) && !active)
    return { types: SUCCESS, reason: "CompletionsReached", message: "Reached expected number of succeeded pods" };
  if ((deadlineOf(spec, startTime) ?? Number.POSITIVE_INFINITY) > now) return undefined;
  return { types: FAILURE, reason: "DeadlineExceeded", message: "Job was active longer than specified deadline" };
}

function withEnding(status: batch.JobStatus, { types, ...why }: Ending, now: number): batch.JobStatus {
  const isOver = !status.active && !status.terminating;
  const conditions = types
    .filter((type, index) => !isIn(status, type) && (index === 0 || isOver))
    .reduce(
      (all, type) => withCondition(all, { type, status: "True", ...why, lastProbeTime: timestamp(now) }, now),
      status.conditions ?? [],
    );
  return { ...status, conditions, completionTime: isOver && types === SUCCESS ? timestamp(now) : undefined };
}

function withSuspension(status: batch.JobStatus, suspend: boolean, now: number): batch.JobStatus {
  const startTime = suspend ? undefined : (status.startTime ?? timestamp(now));
  if (isIn(status, "Suspended") === suspend) return { ...status, startTime };
  const why = suspend
    ? { reason: "JobSuspended", message: "Job suspended" }
    : { reason: "JobResumed", message: "Job resumed" };
  const condition = { type: "Suspended", status: truth(suspend), ...why, lastProbeTime: timestamp(now) };
  return { ...status, startTime, conditions: withCondition(status.conditions, condition, now) };
}

/** The condition with which a Job has finished, if it has. */
export function finishOf({ status }: batch.Job): batch.JobCondition | undefined {
  const type = ["Complete", "Failed"].find((type) => isIn(status, type));
  return type === undefined ? undefined : conditionOf(status.conditions, type);
}

async function expire(
  context: ControllerContext,
  job: batch.Job,
  finish: batch.JobCondition,
): Promise<number | undefined> {
  const { ttlSecondsAfterFinished } = job.spec;
  if (ttlSecondsAfterFinished === undefined || !finish.lastTransitionTime) return undefined;
  const expiry = Date.parse(finish.lastTransitionTime) + Math.max(ttlSecondsAfterFinished, MIN_TTL_SECONDS) * 1000;
  if (expiry > context.now()) return expiry;
  await remove(context, batch.jobs, job);
  return undefined;
}

export async function keepJob(context: ControllerContext, job: batch.Job): Promise<number | undefined> {
  const { parallelism = 1, completions, completionMode, suspend = false, managedBy } = job.spec;
  const finish = finishOf(job);
  if (finish) return expire(context, job, finish);
  if (managedBy && managedBy !== "kubernetes.io/job-controller") return undefined;

  const now = context.now();
  const pods = await claim(context, job, core.pods);
  const active = pods.filter(isActive);
  const { Succeeded = [], Failed = [] } = Object.groupBy(pods, ({ status }) => status.phase ?? "");
  const completed = completionMode === "Indexed" ? completedIndexes(job, Succeeded) : undefined;
  // The counters never fall, though the pods that they count may be deleted.
  const succeeded = completed ? countIndexes(completed) : Math.max(Succeeded.length, job.status.succeeded ?? 0);
  const status = {
    ...withSuspension(job.status, suspend, now),
    active: nonZero(active.length),
    ready: active.filter(isReady).length,
    terminating: pods.filter((pod) => pod.metadata.deletionTimestamp && !hasEnded(pod)).length,
    succeeded: nonZero(succeeded),
    failed: nonZero(Math.max(Failed.length, job.status.failed ?? 0)),
    completedIndexes: completed?.map((ends) => [...new Set(ends)].join("-")).join(",") || undefined,
  };
  const ending = suspend ? undefined : endingOf(job.spec, status, now);

  // Without `completions`, the first success lets the other pods finish and starts no more.
  const left = completions === undefined ? (succeeded ? active.length : parallelism) : completions - succeeded;
  const wanted = ending || suspend ? 0 : Math.max(0, Math.min(parallelism, left));
  const retryAt = retryTime(Failed, now);
  const length = retryAt ? 0 : Math.max(0, Math.min(wanted - active.length, WRITES_PER_RUN));
  const lacking = completed
    ? [...indexedPods(job, completed, active).take(length)]
    : Array.from({ length }, () => podOf(job));
  const refusal = await createPods(context, job, lacking);
  await deletePods(context, active.slice(wanted));
  await reportStatus(context, batch.jobs, job, ending ? withEnding(status, ending, now) : status);
  if (refusal) throw refusal;
  return ending ? undefined : earliest([retryAt, deadlineOf(job.spec, status.startTime)]);
}
