// What validating and mutating policies share: which of them apply to a request, and with which parameters.
import type { BindingView } from "../../../apis/admissionregistration/bindings.ts";
import { ADMISSION_GROUP } from "../../../apis/admissionregistration/matching.ts";
import type { CommonSpec } from "../../../apis/admissionregistration/policies.ts";
import { namespaces } from "../../../apis/core/namespaces.ts";
import { fromJson, type Value } from "../../../machinery/cel/index.ts";
import type { ViewTable } from "../../../machinery/configuration.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import type { Resource } from "../../../machinery/resource.ts";
import { keyOf } from "../../../machinery/store/keys.ts";
import { compareTexts } from "../../../machinery/text.ts";
import { compiled } from "../../config/compiled.ts";
import type { AdmissionRequest } from "../../contracts/admission.ts";
import { getObject } from "../../storage/objects.ts";
import { matchRequest, type Version } from "../matching/rules.ts";
import { findParamResource, visitParams } from "./params.ts";

export type BoundPolicy<Spec = CommonSpec> = {
  readonly name: string;
  readonly spec: Spec;
  readonly bindings: BindingView[];
};

export interface PolicyVisitor {
  /** A policy, or one of its bindings, cannot be used. */
  fault(binding: BindingView | undefined, message: string): void;
  /** Called once for each binding that matches. Returns what to do with each of its parameters. */
  enter(binding: BindingView, version: Version): Promise<(param: KubeObject | null) => void | Promise<void>>;
}

const REVIEW_GROUPS = ["authentication.k8s.io", "authorization.k8s.io"];

/** No policy has a say in the removal of policies, nor in the reviews by which others check identities and rights. */
function isExempt({ group, plural }: Resource): boolean {
  return REVIEW_GROUPS.includes(group) || (group === ADMISSION_GROUP && plural.includes("admissionpolic"));
}

/** The policies of one kind that have bindings, in the order of their bindings' names. */
export function boundPolicies<Spec>(
  policies: Resource,
  bindings: Resource,
): (request: AdmissionRequest) => readonly BoundPolicy<Spec>[] {
  const policiesIn = compiled([policies, bindings], (specs: ViewTable<Spec>, views: ViewTable<BindingView>) => {
    const all = [...views.values()].sort((a, b) => compareTexts(a.name, b.name));
    return [...Map.groupBy(all, ({ policyName = "" }) => policyName)].flatMap(
      ([name, bindings]): BoundPolicy<Spec>[] => {
        const spec = specs.get(keyOf(policies, "", name));
        return spec ? [{ name, spec, bindings }] : [];
      },
    );
  });
  return ({ call, rulesOf = call, resource }) => (isExempt(resource) ? [] : policiesIn(rulesOf.cluster.configuration));
}

export async function readNamespace({ call, namespace }: AdmissionRequest): Promise<Value> {
  const object = namespace && (await getObject(call, namespaces, "", namespace));
  return object ? fromJson(object) : null;
}

export async function visitPolicy(
  { spec, bindings }: BoundPolicy,
  request: AdmissionRequest,
  visitor: PolicyVisitor,
): Promise<void> {
  const { matchConstraints = {}, paramKind } = spec;
  const version = matchRequest(matchConstraints, request);
  if (!version) return;
  const paramResource = paramKind && (await findParamResource(request, paramKind));
  if (paramKind && !paramResource) {
    const why = `failed to find resource referenced by paramKind: '${paramKind.apiVersion}, Kind=${paramKind.kind}'`;
    return visitor.fault(undefined, `failed to configure policy: ${why}`);
  }
  for (const binding of bindings) {
    const { matchResources = {}, paramRef } = binding;
    if (!matchRequest(matchResources, request)) continue;
    const visit = await visitor.enter(binding, version);
    const fault =
      paramResource && paramRef ? await visitParams(request, paramResource, paramRef, visit) : await visit(null);
    if (fault) visitor.fault(binding, `failed to configure binding: ${fault}`);
  }
}
