import {
  disallowed,
  type FieldErrors,
  invalid,
  nonNegative,
  oneOf,
  required,
} from "../../../machinery/field-errors.ts";
import type { LabelSelector, ObjectMeta } from "../../../machinery/generated/meta.v1.ts";
import type { Int64 } from "../../../machinery/json.ts";
import { dnsLabel } from "../../../machinery/names.ts";
import type { ScaleSubresource } from "../../../machinery/resource.ts";
import {
  matchesLabelSelector,
  printLabelSelector,
  validateLabelSelector,
} from "../../../machinery/selectors/selector.ts";
import type { PodTemplateSpec } from "../../generated/core.v1.ts";
import { withoutGatedTemplateFields } from "./gated-fields.ts";
import { validateTemplate } from "./validate-spec.ts";
import { podWarnings } from "./warnings.ts";

/** What the kinds that make pods from a template have in common. */
type Workload = { metadata: ObjectMeta; spec: { template?: PodTemplateSpec } };
export type SelectingSpec = { selector?: LabelSelector | null; template: PodTemplateSpec };

export function withoutGatedSpecFields<T extends Workload>(workload: T): T {
  return { ...workload, spec: withoutGatedTemplateFields(workload.spec) };
}

/** The pods of a workload that keeps them running may not end. */
export function* validateLastingPods({ spec }: PodTemplateSpec, kind: string, field: string): FieldErrors {
  yield* oneOf(spec.restartPolicy, ["Always"], `${field}.spec.restartPolicy`);
  if (spec.activeDeadlineSeconds !== undefined) {
    yield disallowed(`${field}.spec.activeDeadlineSeconds`, `activeDeadlineSeconds in ${kind} is not Supported`);
  }
}

export function isEmptySelector(selector: LabelSelector): boolean {
  return !selector.matchLabels && !selector.matchExpressions;
}

export function* validateSelectsTemplate({ selector, template }: SelectingSpec, field: string): FieldErrors {
  const { labels } = template.metadata;
  if (!matchesLabelSelector(selector, labels)) {
    yield invalid(`${field}.template.metadata.labels`, labels, "`selector` does not match template `labels`");
  }
}

/** A template is judged only under a selector that can be read. */
export function* validateReplicated(spec: SelectingSpec, kind: string, field: string): FieldErrors {
  const { selector, template } = spec;
  const at = `${field}.selector`;
  const faults = [...validateLabelSelector(selector, at)];
  if (!selector) yield required(at);
  else if (isEmptySelector(selector))
    yield invalid(at, selector, `empty selector is invalid for ${kind.toLowerCase()}`);
  if (faults.length) return yield* [...faults, invalid(at, selector, "invalid label selector")];
  yield* validateSelectsTemplate(spec, field);
  yield* validateTemplate(template, `${field}.template`);
  yield* validateLastingPods(template, kind, `${field}.template`);
}

/** No count is negative, and none exceeds another that `within` names for it. */
export function* validateCounts<K extends string>(
  status: { readonly [key in NoInfer<K>]?: Int64 },
  within: { readonly [key in K]: readonly NoInfer<K>[] },
): FieldErrors {
  for (const key in within) {
    const count = status[key] ?? 0;
    yield* nonNegative(count, `status.${key}`);
    for (const bound of within[key]) {
      if (count > (status[bound] ?? 0)) yield invalid(`status.${key}`, count, `cannot be greater than status.${bound}`);
    }
  }
}

export function* nameWarnings({ name = "" }: ObjectMeta): Iterable<string> {
  const faults = dnsLabel(name);
  if (faults.length) {
    yield `metadata.name: this is used in Pod names and hostnames, which can result in surprising behavior; a DNS label is recommended: [${faults.join(" ")}]`;
  }
}

/** An update is warned of only if it changes the spec. */
export function templateWarnings({ metadata, spec }: Workload, previous: Workload | undefined): Iterable<string> {
  return spec.template && metadata.generation !== previous?.metadata.generation
    ? podWarnings(spec.template, "spec.template.")
    : [];
}

export function* workloadWarnings(workload: Workload, previous: Workload | undefined): Iterable<string> {
  if (!previous) yield* nameWarnings(workload.metadata);
  yield* templateWarnings(workload, previous);
}

export function replicaScale<T>(selectorOf: (workload: T) => LabelSelector | null): ScaleSubresource<T> {
  return {
    specReplicas: ["spec", "replicas"],
    statusReplicas: ["status", "replicas"],
    selector: (workload) => printLabelSelector(selectorOf(workload) ?? {}),
  };
}
