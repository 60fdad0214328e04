import {
  type FieldErrors,
  invalid,
  nonNegative,
  notSupported,
  required,
  tooLong,
} from "../../machinery/field-errors.ts";
import { dnsSubdomain } from "../../machinery/names.ts";
import { withTemplateDefaults } from "../core/pod/defaults.ts";
import { validateTemplate } from "../core/pod/validate-spec.ts";
import type { JobSpec } from "../generated/batch.v1.ts";
import { among, type Rule, shape } from "../shared/combinators.ts";
import { validateFailurePolicy, validateSuccessPolicy } from "./job-policies.ts";

/** The status lists indexes, and has to fit in an object. */
const MAX_INDEXES = 100_000;
const MAX_INDEXES_OF_HUGE_JOB = 10_000;

/** The defaults that apply in a CronJob's template too. */
export function withJobTemplateDefaults(spec: JobSpec): JobSpec {
  const rules = spec.podFailurePolicy?.rules?.map((rule) => ({
    ...rule,
    onPodConditions: rule.onPodConditions?.map(({ type, status }) => ({ type, status: status || "True" })),
  }));
  return {
    ...spec,
    podFailurePolicy: spec.podFailurePolicy && { rules: rules ?? null },
    template: withTemplateDefaults(spec.template),
  };
}

function* validateManager(name: string, field: string): FieldErrors {
  const [, domain, path = ""] = /^([^/]+)\/(.+)$/s.exec(name) ?? [];
  if (name.length > 63) yield tooLong(field, 63);
  if (!name) yield required(field);
  else if (!domain || dnsSubdomain(domain).length || !/^[\w/\-.~%!$&'()*+,;=:]+$/.test(path)) {
    yield invalid(field, name, 'must be a domain-prefixed path (such as "acme.io/foo")');
  }
}

function* validateIndexing(spec: JobSpec, field: string): FieldErrors {
  const { completionMode, completions, backoffLimitPerIndex, maxFailedIndexes } = spec;
  if (maxFailedIndexes !== undefined && backoffLimitPerIndex === undefined) {
    yield required(`${field}.backoffLimitPerIndex`, "when maxFailedIndexes is specified");
  }
  if (completionMode !== "Indexed") {
    if (completionMode !== undefined && completionMode !== "NonIndexed") return;
    for (const key of ["backoffLimitPerIndex", "maxFailedIndexes"] as const) {
      if (spec[key] !== undefined) yield invalid(`${field}.${key}`, spec[key], "requires indexed completion mode");
    }
    return;
  }
  if (completions === undefined) yield required(`${field}.completions`, "when completion mode is Indexed");
  else if (maxFailedIndexes !== undefined && maxFailedIndexes > completions) {
    yield invalid(`${field}.maxFailedIndexes`, maxFailedIndexes, "must be less than or equal to completions");
  }
  const isHuge = (completions ?? 0) > MAX_INDEXES && backoffLimitPerIndex !== undefined;
  if (isHuge && maxFailedIndexes === undefined)
    yield required(`${field}.maxFailedIndexes`, `must be specified when completions is above ${MAX_INDEXES}`);
  const most = isHuge ? MAX_INDEXES_OF_HUGE_JOB : MAX_INDEXES;
  for (const key of ["parallelism", "maxFailedIndexes"] as const) {
    if ((spec[key] ?? 0) > most)
      yield invalid(
        `${field}.${key}`,
        spec[key],
        `must be less than or equal to ${most} when completion mode is Indexed`,
      );
  }
}

function* validatePodsEnd({ template, podFailurePolicy }: JobSpec, field: string): FieldErrors {
  const { restartPolicy } = template.spec;
  const at = `${field}.template.spec.restartPolicy`;
  if (restartPolicy === "Always") yield required(at, 'valid values: "OnFailure", "Never"');
  else if (restartPolicy !== "OnFailure" && restartPolicy !== "Never")
    yield notSupported(at, restartPolicy, ["OnFailure", "Never"]);
  else if (podFailurePolicy && restartPolicy !== "Never")
    yield invalid(at, restartPolicy, 'only "Never" is supported when podFailurePolicy is specified');
}

export const validateJobSpec: Rule<JobSpec> = shape(
  {
    parallelism: nonNegative,
    completions: nonNegative,
    activeDeadlineSeconds: nonNegative,
    backoffLimit: nonNegative,
    backoffLimitPerIndex: nonNegative,
    maxFailedIndexes: nonNegative,
    ttlSecondsAfterFinished: nonNegative,
    managedBy: validateManager,
    completionMode: among("NonIndexed", "Indexed"),
    template: validateTemplate,
  },
  validateIndexing,
  validateFailurePolicy,
  validateSuccessPolicy,
  validatePodsEnd,
);
