import { POLICY_KINDS } from "../../../apis/admissionregistration/index.ts";
import { ADMISSION_GROUP } from "../../../apis/admissionregistration/matching.ts";
import type { PolicyView } from "../../../apis/admissionregistration/policies.ts";
import type {
  ParamKind,
  ValidatingAdmissionPolicyBindingSpec,
} from "../../../apis/generated/admissionregistration.v1.ts";
import { disallowed } from "../../../machinery/field-errors.ts";
import { deepEqual } from "../../../machinery/json.ts";
import { splitApiVersion } from "../../../machinery/object.ts";
import type { Resource } from "../../../machinery/resource.ts";
import { invalidObject } from "../../../machinery/status.ts";
import type { Access } from "../../auth/rbac/access.ts";
import { isAllowed } from "../../auth/rbac/authorize.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";
import { summarizeParams } from "./params.ts";

/** While the kind is unknown it could become any, so the right must cover all that it could be. */
function assertReadable(request: AdmissionRequest, kind: ParamKind | undefined, access: Access, field: string): void {
  const { call, resource, name } = request;
  const group = kind ? splitApiVersion(kind.apiVersion ?? "").group : "*";
  const plural = (kind && summarizeParams(request, kind)?.plural) ?? "*";
  if (isAllowed(call, { ...access, group, plural })) return;
  const what = `the parameters, which are resource "${plural}" in API group "${group}"`;
  const detail = `user "${call.user.username}" must have "${access.verb}" permission on ${what}`;
  throw invalidObject(resource, name, [disallowed(field, detail)]);
}

function checkPolicy(request: AdmissionRequest, { paramKind }: PolicyView, previous?: PolicyView): void {
  if (!paramKind || deepEqual(paramKind, previous?.paramKind)) return;
  assertReadable(request, paramKind, { verb: "get", namespace: "*", name: "*" }, "spec.paramKind");
}

type BindingSpec = ValidatingAdmissionPolicyBindingSpec;

function checkBinding(
  request: AdmissionRequest,
  policies: Resource,
  { policyName = "", paramRef }: BindingSpec,
  previous?: BindingSpec,
): void {
  if (!paramRef || (policyName === previous?.policyName && deepEqual(paramRef, previous.paramRef))) return;
  const policy = request.call.cluster.configuration.get<PolicyView>(policies, "", policyName);
  const { namespace, name } = paramRef;
  assertReadable(request, policy?.paramKind, { verb: name ? "get" : "list", namespace, name }, "spec.paramRef");
}

/** A policy's message can quote its parameters, so only those who may read an object may make it one. */
export const paramAccess: AdmissionPlugin = {
  name: "PolicyParameterAccess",
  validate(request) {
    const { resource, object, previous } = request;
    if (!object || resource.group !== ADMISSION_GROUP) return;
    for (const [policies, bindings] of POLICY_KINDS) {
      if (resource.kind === policies.kind)
        checkPolicy(request, object.spec as PolicyView, previous?.spec as PolicyView | undefined);
      if (resource.kind === bindings.kind)
        checkBinding(request, policies, object.spec as BindingSpec, previous?.spec as BindingSpec | undefined);
    }
  },
};
