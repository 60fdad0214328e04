import { type FieldErrors, invalid, required } from "../../machinery/field-errors.ts";
import { matchesLabelSelector, validateLabelSelector } from "../../machinery/selectors/selector.ts";
import { validateSelectsTemplate } from "../core/pod/workload.ts";
import type { Job } from "../generated/batch.v1.ts";

const PREFIX = "batch.kubernetes.io/";

/** Each label also goes by its older name, without the prefix. */
function identityLabels({ metadata: { name = "", uid = "" } }: Job): Record<string, string> {
  return { "job-name": name, "controller-uid": uid, [`${PREFIX}job-name`]: name, [`${PREFIX}controller-uid`]: uid };
}

/** A selector made from the UID cannot catch another Job's pods. */
export function withGeneratedSelector(job: Job): Job {
  const { selector, template, manualSelector } = job.spec;
  if (manualSelector) return job;
  const labels = { ...identityLabels(job), ...template.metadata.labels };
  const matchLabels = { [`${PREFIX}controller-uid`]: job.metadata.uid ?? "", ...selector?.matchLabels };
  return {
    ...job,
    spec: {
      ...job.spec,
      selector: { ...selector, matchLabels },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
  };
}

export function* validateJobSelector(job: Job): FieldErrors {
  const { selector, template, manualSelector } = job.spec;
  const faults = [...validateLabelSelector(selector, "spec.selector")];
  if (!selector) yield required("spec.selector");
  yield* faults.length ? faults : validateSelectsTemplate(job.spec, "spec");
  if (manualSelector || !selector) return;

  const identity = identityLabels(job);
  for (const [key, value] of Object.entries(identity)) {
    const actual = template.metadata.labels?.[key];
    const at = `spec.template.metadata.labels[${key}]`;
    if (actual !== value)
      yield actual === undefined ? required(at, `must be '${value}'`) : invalid(at, actual, `must be '${value}'`);
  }
  if (!faults.length && !matchesLabelSelector(selector, identity))
    yield invalid("spec.selector", selector, "`selector` not auto-generated");
}
