import { validatingAdmissionPolicyBindings } from "../../../apis/admissionregistration/bindings.ts";
import { type PolicyView, validatingAdmissionPolicies } from "../../../apis/admissionregistration/policies.ts";
import { Budget, fromJson, type Value } from "../../../machinery/cel/index.ts";
import { countWork } from "../../../machinery/work.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";
import { bindingsOf } from "../matching/evaluate.ts";
import { subjectsOf } from "../matching/subject.ts";
import { type BoundPolicy, boundPolicies, readNamespace, visitPolicy } from "./bound.ts";
import { judge } from "./judge.ts";
import { Outcome } from "./outcome.ts";
import { programsOf } from "./programs.ts";

const MICROSECONDS_PER_VERDICT = 5;

const policiesFor = boundPolicies<PolicyView>(validatingAdmissionPolicies, validatingAdmissionPolicyBindings);

async function enforce(policies: readonly BoundPolicy<PolicyView>[], request: AdmissionRequest): Promise<void> {
  const { call } = request;
  const { share } = call.cluster;
  const outcome = new Outcome(request);
  const subjectIn = subjectsOf(request);
  const budget = new Budget();
  let namespaceObject: Value = null;

  for (const policy of policies) {
    await visitPolicy(policy, request, {
      fault: (binding, message) => outcome.addFault(policy, binding, message),
      async enter(binding, version) {
        const programs = await share.step(() => programsOf(policy.spec));
        if (programs.readsNamespace) namespaceObject ??= await readNamespace(request);
        const bindings = bindingsOf(call, await subjectIn(version));
        return (param) =>
          share.step(() => {
            countWork(MICROSECONDS_PER_VERDICT);
            const verdict = judge(programs, { ...bindings, params: fromJson(param) }, namespaceObject, budget);
            outcome.addVerdict(policy, binding, verdict);
          });
      },
    });
  }
  outcome.settle();
}

export const validatingPolicies: AdmissionPlugin = {
  name: "ValidatingAdmissionPolicy",
  validate(request) {
    const policies = policiesFor(request);
    return policies.length ? enforce(policies, request) : undefined;
  },
};
