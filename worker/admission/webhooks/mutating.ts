import { mutatingWebhookConfigurations } from "../../../apis/admissionregistration/webhooks.ts";
import { Budget } from "../../../machinery/cel/index.ts";
import { deepEqual, isObject, type JsonObject, printJson } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { applyJsonPatch } from "../../../machinery/patch/json-patch.ts";
import { internalError, StatusError } from "../../../machinery/status.ts";
import type { AdmissionRequest } from "../../contracts/admission.ts";
import type { Egress } from "../../egress/egress.ts";
import { type Subject, subjectOf } from "../matching/subject.ts";
import { type Hook, hooksOf, subjectFor } from "./hooks.ts";
import { annotationKey, callWebhook, type Invocation } from "./review.ts";

export const mutatingHooksFor = hooksOf(mutatingWebhookConfigurations);

/** The object as patched, if that changes it. A patch that does not fit is an error whatever `failurePolicy` says. */
async function patched({ name }: Hook, subject: Subject, patch: JsonObject[]): Promise<KubeObject | undefined> {
  const { object, restore } = subject;
  if (!object) {
    throw internalError(
      `admission webhook "${name}" attempted to modify the object, which is not supported for this operation`,
    );
  }
  try {
    const result = applyJsonPatch(object, patch);
    if (isObject(result)) return deepEqual(result, object) ? undefined : await restore(result);
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    throw internalError(`admission webhook "${name}" returned a patch that does not fit: ${error.message}`);
  }
  throw internalError(`admission webhook "${name}" returned a patch that leaves no object`);
}

/** One request's way through the mutating webhooks. */
export class WebhookMutation {
  readonly #egress: Egress;
  request: AdmissionRequest;
  /** Those that have been called, and asked to be called again if the object changes. */
  readonly #watching = new Set<Hook>();
  readonly #outdated = new Set<Hook>();
  readonly #budget = new Budget();

  constructor(egress: Egress, request: AdmissionRequest) {
    this.#egress = egress;
    this.request = request;
  }

  adopt(object: KubeObject | undefined): void {
    if (!object || deepEqual(object, this.request.object)) return;
    this.request = { ...this.request, object };
    for (const hook of this.#watching) this.#outdated.add(hook);
  }

  async runRound(hooks: readonly Hook[], round: number): Promise<void> {
    for (const [index, hook] of hooks.entries()) {
      if (round > 0 && !this.#outdated.has(hook)) continue;
      const { request } = this;
      const subject = await subjectFor(hook, request, (version) => subjectOf(request, version), this.#budget);
      if (!subject) continue;
      const invocation: Invocation = { phase: "mutation", round, index };
      const patch = await callWebhook(this.#egress, request.call, hook, subject, invocation);
      if (patch.length) this.adopt(await patched(hook, subject, patch));
      const note = { configuration: hook.configuration, webhook: hook.name, mutated: this.request !== request };
      request.call.annotate(annotationKey(invocation), printJson(note));
      if (hook.reinvocationPolicy === "IfNeeded") this.#watching.add(hook);
    }
  }
}
