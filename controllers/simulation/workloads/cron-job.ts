import { batch, controlledBy, type core, hasReason, StatusError } from "../../../client/index.ts";
import { controllerOf } from "../../../client/runtime/reconciliation.ts";
import type { Change } from "../../../machinery/controller.ts";
import { timetableOf } from "../../../machinery/cron-timetable.ts";
import { timestamp } from "../../../machinery/object.ts";
import type { ControllerContext } from "../../context.ts";
import { isOf } from "../../predicates.ts";
import { jobKey, type Loop, recorder, WRITES_PER_RUN } from "../loop.ts";
import { reportStatus } from "../status.ts";
import { finishOf } from "./job.ts";
import { byAge, remove } from "./ownership.ts";

const MINUTE_MS = 60_000;

export function cronTriggers(change: Change): string[] {
  const object = change.next ?? change.previous;
  const { namespace, name } = object?.metadata ?? {};
  if (isOf(change, batch.cronJobs)) return change.next ? [jobKey("cron", namespace, name)] : [];
  const owner = object && isOf(change, batch.jobs) ? controllerOf(object) : undefined;
  return owner?.kind === batch.cronJobs.kind ? [jobKey("cron", namespace, owner.name)] : [];
}

/** A Job is named after its minute, so that none is started twice. */
function jobName({ metadata }: batch.CronJob, time: number): string {
  return `${metadata.name}-${Math.floor(time / MINUTE_MS)}`;
}

async function startJob(context: ControllerContext, cronJob: batch.CronJob, time: number): Promise<batch.Job[]> {
  const { metadata: template, spec } = cronJob.spec.jobTemplate;
  const metadata = {
    name: jobName(cronJob, time),
    labels: template.labels,
    annotations: { ...template.annotations, "batch.kubernetes.io/cronjob-scheduled-timestamp": timestamp(time) },
    ownerReferences: [controlledBy(cronJob)],
  };
  try {
    return [await context.client.resource(batch.jobs, cronJob.metadata.namespace).create({ metadata, spec })];
  } catch (error) {
    if (hasReason(error, "AlreadyExists")) return [];
    if (error instanceof StatusError)
      await recorder(context).record(cronJob, "Warning", "FailedCreate", `Error creating job: ${error.message}`);
    throw error;
  }
}

function beyondHistory({ spec }: batch.CronJob, jobs: readonly batch.Job[]): batch.Job[] {
  const { Complete = [], Failed = [] } = Object.groupBy(jobs.toSorted(byAge), (job) => finishOf(job)?.type ?? "");
  const oldest = (finished: batch.Job[], kept = finished.length): batch.Job[] =>
    finished.slice(0, Math.max(0, finished.length - kept));
  return [...oldest(Complete, spec.successfulJobsHistoryLimit), ...oldest(Failed, spec.failedJobsHistoryLimit)];
}

function referenceTo({ metadata: { namespace, name, uid } }: batch.Job): core.ObjectReference {
  return { apiVersion: batch.jobs.apiVersion, kind: batch.jobs.kind, namespace, name, uid };
}

async function keepCronJob(context: ControllerContext, cronJob: batch.CronJob): Promise<number | undefined> {
  const { metadata, spec, status } = cronJob;
  const now = context.now();
  const jobs = (await context.client.resource(batch.jobs, metadata.namespace).list()).items.filter(
    (job) => controllerOf(job)?.uid === metadata.uid && !job.metadata.deletionTimestamp,
  );
  let active = jobs.filter((job) => !finishOf(job));
  let { lastScheduleTime } = status;

  const timetable = timetableOf(spec.schedule, spec.timeZone);
  const since = Date.parse(lastScheduleTime ?? metadata.creationTimestamp ?? "");
  // Of the times that were missed, only the last is made up for.
  const due = spec.suspend ? undefined : timetable.last(since, now);
  const isInTime = due !== undefined && now - due <= Number(spec.startingDeadlineSeconds ?? now) * 1000;
  const others = active.filter((job) => job.metadata.name !== jobName(cronJob, due ?? 0));
  if (isInTime && !(spec.concurrencyPolicy === "Forbid" && others.length)) {
    const replaced = spec.concurrencyPolicy === "Replace" ? others : [];
    for (const job of replaced) await remove(context, batch.jobs, job);
    active = [...active.filter((job) => !replaced.includes(job)), ...(await startJob(context, cronJob, due))];
    lastScheduleTime = timestamp(due);
  }

  const successes = [status.lastSuccessfulTime, ...jobs.map((job) => job.status.completionTime)];
  await reportStatus(context, batch.cronJobs, cronJob, {
    active: active.length ? active.map(referenceTo) : undefined,
    lastScheduleTime,
    lastSuccessfulTime: successes.filter(Boolean).sort().at(-1),
  });
  for (const job of beyondHistory(cronJob, jobs).slice(0, WRITES_PER_RUN)) await remove(context, batch.jobs, job);
  return spec.suspend ? undefined : timetable.next(since, now);
}

export const cron: Loop = async (context, namespace, name) => {
  const cronJob = await context.client.resource(batch.cronJobs, namespace).getOrUndefined(name);
  return cronJob && !cronJob.metadata.deletionTimestamp ? keepCronJob(context, cronJob) : undefined;
};
