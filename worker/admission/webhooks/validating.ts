import { validatingWebhookConfigurations } from "../../../apis/admissionregistration/webhooks.ts";
import { Budget } from "../../../machinery/cel/index.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";
import type { Egress } from "../../egress/egress.ts";
import { type Subject, subjectsOf } from "../matching/subject.ts";
import { type Hook, hooksOf, subjectFor } from "./hooks.ts";
import { callWebhook } from "./review.ts";

const hooksFor = hooksOf(validatingWebhookConfigurations);

/** Calls them side by side and waits for all, so that every warning is heard. The first in order to refuse is reported. */
async function runHooks(egress: Egress, hooks: readonly Hook[], request: AdmissionRequest): Promise<void> {
  const { call } = request;
  const subjectIn = subjectsOf(request);
  const budget = new Budget();
  const wanted: [Hook, Subject][] = [];
  for (const hook of hooks) {
    const subject = await subjectFor(hook, request, subjectIn, budget);
    if (subject) wanted.push([hook, subject]);
  }
  // Once for all of them, rather than by each.
  if (wanted.length) await call.cluster.confirm();
  const outcomes = await Promise.allSettled(
    wanted.map(([hook, subject], index) =>
      callWebhook(egress, call, hook, subject, { phase: "validating", round: 0, index }),
    ),
  );
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

export const validatingWebhooks = (egress: Egress): AdmissionPlugin => ({
  name: "ValidatingAdmissionWebhook",
  validate(request) {
    const hooks = hooksFor(request);
    return hooks.length ? runHooks(egress, hooks, request) : undefined;
  },
});
