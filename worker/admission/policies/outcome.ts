import type { BindingView } from "../../../apis/admissionregistration/bindings.ts";
import { DENIAL_CODES } from "../../../apis/admissionregistration/policies.ts";
import { type JsonObject, printJson } from "../../../machinery/json.ts";
import { forbidden, StatusError } from "../../../machinery/status.ts";
import type { AdmissionRequest } from "../../contracts/admission.ts";
import type { BoundPolicy } from "./bound.ts";
import type { Verdict } from "./judge.ts";

/** Each parameter may add to the audit event, and a binding may select any number of them. */
const MAX_AUDITED = 50;
const MAX_ANNOTATED_CHARACTERS = 256 * 1024;

/** What all policies together make of one request. */
export class Outcome {
  readonly #request: AdmissionRequest;
  readonly #annotations = new Map<string, Set<string>>();
  readonly #audited: JsonObject[] = [];
  #annotated = 0;
  #denial: { text: string; reason: string } | undefined;

  constructor(request: AdmissionRequest) {
    this.#request = request;
  }

  /** A policy or a binding that cannot be used. That denies, whatever the binding's actions are. */
  addFault(policy: BoundPolicy, binding: BindingView | undefined, message: string): void {
    if (policy.spec.failurePolicy !== "Ignore") this.#deny(policy, binding, message);
  }

  addVerdict(policy: BoundPolicy, binding: BindingView, { failures, annotations, fault }: Verdict): void {
    const { name, validationActions = [] } = binding;
    for (const { message, reason, index, isError } of failures) {
      if (isError && policy.spec.failurePolicy === "Ignore") continue;
      if (validationActions.includes("Deny")) this.#deny(policy, binding, message, reason);
      if (validationActions.includes("Audit") && this.#audited.length < MAX_AUDITED)
        this.#audited.push({ message, policy: policy.name, binding: name, expressionIndex: index, validationActions });
      if (validationActions.includes("Warn")) {
        const source = `ValidatingAdmissionPolicy '${policy.name}' with binding '${name}'`;
        this.#request.call.warn(`Validation failed for ${source}: ${message}`);
      }
    }
    for (const [key, value] of annotations) {
      const fullKey = `${policy.name}/${key}`;
      const values = this.#annotations.get(fullKey) ?? new Set<string>();
      if (this.#annotated < MAX_ANNOTATED_CHARACTERS && !values.has(value)) {
        this.#annotated += value.length;
        this.#annotations.set(fullKey, values.add(value));
      }
    }
    if (fault) this.addFault(policy, binding, fault);
  }

  /** Annotates the audit event, and throws the first denial. */
  settle(): void {
    const { call, resource, name } = this.#request;
    for (const [key, values] of this.#annotations) call.annotate(key, [...values].join(", "));
    if (this.#audited.length)
      call.annotate("validation.policy.admission.k8s.io/validation_failure", printJson(this.#audited));
    if (!this.#denial) return;
    const { text, reason } = this.#denial;
    const { message, details } = forbidden(resource, name, text);
    throw new StatusError(DENIAL_CODES[reason] ?? 422, reason, message, { ...details, causes: [{ message: text }] });
  }

  #deny({ name }: BoundPolicy, binding: BindingView | undefined, message: string, reason = "Invalid"): void {
    const via = binding ? ` with binding '${binding.name}'` : "";
    this.#denial ??= { text: `ValidatingAdmissionPolicy '${name}'${via} denied request: ${message}`, reason };
  }
}
