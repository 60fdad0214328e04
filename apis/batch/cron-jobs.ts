import { age, column, since } from "../../machinery/columns.ts";
import { cronSchedule, timeZoneName } from "../../machinery/cron.ts";
import { type FieldErrors, invalid, matches, nonNegative, notSupported } from "../../machinery/field-errors.ts";
import { podWarnings } from "../core/pod/warnings.ts";
import { nameWarnings, withoutGatedSpecFields } from "../core/pod/workload.ts";
import { templateColumns } from "../core/pod/workload-columns.ts";
import { defineResource } from "../define.ts";
import type { CronJob, CronJobSpec, JobSpec } from "../generated/batch.v1.ts";
import { countColumn, NONE } from "../shared/columns.ts";
import { among, filled, shape, text } from "../shared/combinators.ts";
import { validateJobSpec, withJobTemplateDefaults } from "./job-spec.ts";

/** The controller adds 11 characters to name a Job, whose name must fit in a label. */
const MAX_NAME_LENGTH = 52;

function withDefaults({ spec, ...cronJob }: CronJob): CronJob {
  return {
    ...cronJob,
    spec: {
      concurrencyPolicy: "Allow",
      suspend: false,
      successfulJobsHistoryLimit: 3,
      failedJobsHistoryLimit: 1,
      ...spec,
      jobTemplate: { ...spec.jobTemplate, spec: withJobTemplateDefaults(spec.jobTemplate.spec) },
    },
  };
}

function prepare({ spec, ...cronJob }: CronJob): CronJob {
  return { ...cronJob, spec: { ...spec, jobTemplate: withoutGatedSpecFields(spec.jobTemplate) } };
}

function validateSchedule(schedule: string, field: string): FieldErrors {
  if (!schedule.includes("TZ")) return matches(schedule, cronSchedule, field);
  return [invalid(field, schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead")];
}

function* validateJobTemplate(spec: JobSpec, field: string): FieldErrors {
  yield* validateJobSpec(spec, field);
  if (spec.selector) yield invalid(`${field}.selector`, spec.selector, "`selector` will be auto-generated");
  if (spec.manualSelector) yield notSupported(`${field}.manualSelector`, true, ["nil", "false"]);
}

const validateSpec = shape<CronJobSpec>({
  schedule: filled(validateSchedule),
  timeZone: text(timeZoneName),
  startingDeadlineSeconds: nonNegative,
  concurrencyPolicy: among("Allow", "Forbid", "Replace"),
  jobTemplate: shape({ spec: validateJobTemplate }),
  successfulJobsHistoryLimit: nonNegative,
  failedJobsHistoryLimit: nonNegative,
});

export const cronJobs = defineResource<CronJob>({
  group: "batch",
  kind: "CronJob",
  names: { plural: "cronjobs", short: ["cj"], categories: ["all"] },
  scope: "Namespaced",

  defaults: withDefaults,
  prepareCreate: prepare,
  prepareUpdate: prepare,
  *validate({ metadata: { name = "" }, spec }) {
    if (name.length > MAX_NAME_LENGTH)
      yield invalid("metadata.name", name, `must be no more than ${MAX_NAME_LENGTH} characters`);
    yield* validateSpec(spec, "spec");
  },
  *warnings({ metadata, spec }, previous) {
    if (!previous) yield* nameWarnings(metadata);
    if (metadata.generation !== previous?.metadata.generation)
      yield* podWarnings(spec.jobTemplate.spec.template, "spec.jobTemplate.spec.template.");
  },
  generationOf: ({ spec }) => spec,

  subresources: { status: {} },

  columns: [
    column("Schedule", ({ spec }) => spec.schedule),
    column("Timezone", ({ spec }) => spec.timeZone ?? NONE),
    column("Suspend", ({ spec }) => (spec.suspend ? "True" : "False"), { type: "boolean" }),
    countColumn("Active", ({ status }) => status.active?.length),
    column("Last Schedule", ({ status }, now) =>
      status.lastScheduleTime ? since(status.lastScheduleTime, now) : NONE,
    ),
    age,
    ...templateColumns<CronJob>(({ spec }) => spec.jobTemplate.spec),
  ],
});
