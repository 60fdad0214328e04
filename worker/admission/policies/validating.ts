import { type BindingView, validatingAdmissionPolicyBindings } from "../../../apis/admissionregistration/bindings.ts";
import { type PolicyView, validatingAdmissionPolicies } from "../../../apis/admissionregistration/policies.ts";
import { namespaces } from "../../../apis/core/namespaces.ts";
import { Budget, fromJson, type Value } from "../../../machinery/cel/index.ts";
import type { ViewTable } from "../../../machinery/configuration.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { keyOf } from "../../../machinery/store/keys.ts";
import { compareTexts } from "../../../machinery/text.ts";
import { countWork } from "../../../machinery/work.ts";
import { compiled } from "../../config/compiled.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";
import { getObject } from "../../storage/objects.ts";
import { bindingsOf } from "../matching/evaluate.ts";
import { matchRequest } from "../matching/rules.ts";
import { subjectsOf } from "../matching/subject.ts";
import { judge } from "./judge.ts";
import { type BoundPolicy, Outcome } from "./outcome.ts";
import { findParamResource, visitParams } from "./params.ts";
import { programsOf } from "./programs.ts";

const MICROSECONDS_PER_VERDICT = 5;
const REVIEW_GROUPS = ["authentication.k8s.io", "authorization.k8s.io"];

/** The policies that have bindings, in the order of their bindings' names. */
const policiesIn = compiled(
  [validatingAdmissionPolicies, validatingAdmissionPolicyBindings],
  (policies: ViewTable<PolicyView>, allBindings: ViewTable<BindingView>) => {
    const all = [...allBindings.values()];
    all.sort((a, b) => compareTexts(a.name, b.name));
    return [...Map.groupBy(all, ({ policyName = "" }) => policyName)].flatMap(([name, bindings]): BoundPolicy[] => {
      const spec = policies.get(keyOf(validatingAdmissionPolicies, "", name));
      return spec ? [{ name, spec, bindings }] : [];
    });
  },
);

/** No policy has a say in its own removal, nor in the reviews by which others check identities and rights. */
function isExempt({ resource }: AdmissionRequest): boolean {
  return (
    resource === validatingAdmissionPolicies ||
    resource === validatingAdmissionPolicyBindings ||
    REVIEW_GROUPS.includes(resource.group)
  );
}

async function readNamespace({ call, namespace }: AdmissionRequest): Promise<Value> {
  const object = namespace && (await getObject(call, namespaces, "", namespace));
  return object ? fromJson(object) : null;
}

async function enforce(policies: readonly BoundPolicy[], request: AdmissionRequest): Promise<void> {
  const { call } = request;
  const outcome = new Outcome(request);
  const subjectIn = subjectsOf(request);
  const budget = new Budget();
  let namespaceObject: Value = null;

  for (const policy of policies) {
    const { matchConstraints = {}, paramKind } = policy.spec;
    const version = matchRequest(matchConstraints, request);
    if (!version) continue;
    const paramResource = paramKind && (await findParamResource(request, paramKind));
    if (paramKind && !paramResource) {
      const why = `failed to find resource referenced by paramKind: '${paramKind.apiVersion}, Kind=${paramKind.kind}'`;
      outcome.addFault(policy, undefined, `failed to configure policy: ${why}`);
      continue;
    }
    for (const binding of policy.bindings) {
      const { matchResources = {}, paramRef } = binding;
      if (!matchRequest(matchResources, request)) continue;
      const { share } = call.cluster;
      const programs = await share.step(() => programsOf(policy.spec));
      if (programs.readsNamespace) namespaceObject ??= await readNamespace(request);
      const bindings = bindingsOf(call, await subjectIn(version));
      const judgeWith = (param: KubeObject | null): void | Promise<void> =>
        share.step(() => {
          countWork(MICROSECONDS_PER_VERDICT);
          const verdict = judge(programs, { ...bindings, params: fromJson(param) }, namespaceObject, budget);
          outcome.addVerdict(policy, binding, verdict);
        });
      const fault =
        paramResource && paramRef
          ? await visitParams(request, paramResource, paramRef, judgeWith)
          : await judgeWith(null);
      if (fault) outcome.addFault(policy, binding, `failed to configure binding: ${fault}`);
    }
  }
  outcome.settle();
}

export const validatingPolicies: AdmissionPlugin = {
  name: "ValidatingAdmissionPolicy",
  validate(request) {
    const policies = policiesIn((request.rulesOf ?? request.call).cluster.configuration);
    return policies.length && !isExempt(request) ? enforce(policies, request) : undefined;
  },
};
