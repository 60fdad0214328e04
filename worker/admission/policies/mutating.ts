import type { BindingView } from "../../../apis/admissionregistration/bindings.ts";
import {
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
} from "../../../apis/admissionregistration/mutating-policies.ts";
import type { MutatingAdmissionPolicySpec } from "../../../apis/generated/admissionregistration.v1.ts";
import { type Bindings, Budget, EvaluationError, fromJson, type Value } from "../../../machinery/cel/index.ts";
import { joinFaults } from "../../../machinery/field-errors.ts";
import { deepEqual, type JsonObject, printJson } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { detailsOf, hasReason, internalError, StatusError } from "../../../machinery/status.ts";
import type { AdmissionRequest } from "../../contracts/admission.ts";
import { bindingsOf, describeFailure, evaluate, meetsConditions } from "../matching/evaluate.ts";
import type { Version } from "../matching/rules.ts";
import { type Subject, subjectOf } from "../matching/subject.ts";
import { type BoundPolicy, boundPolicies, readNamespace, visitPolicy } from "./bound.ts";
import { withVariables } from "./judge.ts";
import { mutated, Unfit } from "./patches.ts";
import { type Mutator, type Programs, programsOf } from "./programs.ts";

type Policy = BoundPolicy<MutatingAdmissionPolicySpec>;

/** Mutations build on each other, and could otherwise double an object at each step. */
const MAX_OBJECT_CHARACTERS = 3 * 1024 * 1024;
/** Each mutation copies, compares and defaults the whole object. */
const STEPS_PER_CHARACTER = 2;
const STEPS_PER_MUTATION = 1000;

export const mutatingPoliciesFor = boundPolicies<MutatingAdmissionPolicySpec>(
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
);

/** As with a webhook's patch, a result that is no object of the kind is an error whatever `failurePolicy` says. */
async function restored({ name }: Policy, { shape, restore }: Subject, changed: JsonObject): Promise<KubeObject> {
  const faults: string[] = [];
  if (changed.kind !== shape.kind || changed.apiVersion !== shape.apiVersion)
    faults.push("its kind or apiVersion is changed");
  try {
    if (!shape.definedBy) shape.type.conform(changed, (path) => faults.push(`unknown field ${JSON.stringify(path)}`));
    if (faults.length === 0) return await restore(changed);
  } catch (error) {
    if (!hasReason(error, "BadRequest")) throw error;
    faults.push(error.message);
  }
  throw internalError(`policy '${name}' made an object that does not fit: ${joinFaults(faults.slice(0, 10))}`);
}

/** One request's way through the mutating policies. */
export class PolicyMutation {
  readonly #policies: readonly Policy[];
  readonly #budget = new Budget();
  #request: AdmissionRequest;
  #namespaceObject: Value = null;

  constructor(policies: readonly Policy[], request: AdmissionRequest) {
    this.#policies = policies;
    this.#request = request;
  }

  /** Returns the object as the policies leave it. The second round is for those that ask for one. */
  async runRound(request: AdmissionRequest, round: number): Promise<KubeObject | undefined> {
    this.#request = request;
    for (const policy of request.object ? this.#policies : []) {
      if (round > 0 && policy.spec.reinvocationPolicy !== "IfNeeded") continue;
      await visitPolicy(policy, this.#request, {
        fault: (binding, message) => this.#fail(policy, binding, message, "Forbidden"),
        enter: async (binding, version) => (param) => this.#invoke(policy, binding, version, param),
      });
    }
    return this.#request.object;
  }

  async #invoke(policy: Policy, binding: BindingView, version: Version, param: KubeObject | null): Promise<void> {
    const { call } = this.#request;
    const { share } = call.cluster;
    const programs = await share.step(() => programsOf(policy.spec));
    const params = fromJson(param);
    let subject = await subjectOf(this.#request, version);
    const verdict = await share.step(() =>
      meetsConditions(programs.conditions, { ...bindingsOf(call, subject), params }, this.#budget),
    );
    if (verdict === false) return;
    if (verdict !== true) return this.#fail(policy, binding, verdict.fault);
    if (programs.readsNamespace) this.#namespaceObject ??= await readNamespace(this.#request);

    this.#budget.renew();
    for (const mutator of programs.mutations) {
      const bindings = { ...bindingsOf(call, subject), params, namespaceObject: this.#namespaceObject };
      const changed = await share.step(() => this.#mutate(programs, mutator, subject, bindings));
      if (changed instanceof Unfit) this.#fail(policy, binding, changed.message);
      else if (changed) {
        this.#request = { ...this.#request, object: await restored(policy, subject, changed) };
        subject = await subjectOf(this.#request, version);
      }
    }
  }

  /** Nothing, if the object stays as it is. */
  #mutate(
    programs: Programs,
    mutator: Mutator,
    { object, shape }: Subject,
    bindings: Bindings,
  ): JsonObject | Unfit | undefined {
    const budget = this.#budget;
    const value = evaluate(mutator.expression, withVariables(programs, bindings, budget), budget);
    if (value instanceof EvaluationError) return new Unfit(describeFailure(mutator.expression, value));
    try {
      const changed = mutated(object ?? {}, shape, mutator, value, budget);
      const { length } = printJson(changed);
      budget.owe(STEPS_PER_MUTATION + STEPS_PER_CHARACTER * length);
      if (deepEqual(changed, object)) return undefined;
      return length > MAX_OBJECT_CHARACTERS
        ? new Unfit(`the object would have more than ${MAX_OBJECT_CHARACTERS} characters`)
        : changed;
    } catch (error) {
      if (error instanceof Unfit) return error;
      throw error;
    }
  }

  #fail(policy: Policy, binding: BindingView | undefined, why: string, reason = "Invalid"): void {
    if (policy.spec.failurePolicy === "Ignore") return;
    const { resource, name } = this.#request;
    const message = `policy '${policy.name}'${binding ? ` with binding '${binding.name}'` : ""} denied request: ${why}`;
    throw new StatusError(403, reason, message, { ...detailsOf(resource, name), causes: [{ message }] });
  }
}
