import type { ParamKind, ParamRef } from "../../../apis/generated/admissionregistration.v1.ts";
import { type KubeObject, splitApiVersion } from "../../../machinery/object.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { ResourceSummary } from "../../../machinery/resource-summary.ts";
import { toSelector } from "../../../machinery/selectors/selector.ts";
import type { AdmissionRequest } from "../../contracts/admission.ts";
import { getObject, listObjects } from "../../storage/objects.ts";
import { namespaceOf } from "../matching/rules.ts";

/** The stored resource that a policy takes its parameters from, if the tenant has it. */
export function summarizeParams(
  { call, catalog }: AdmissionRequest,
  { apiVersion = "", kind }: ParamKind,
): ResourceSummary | undefined {
  const { group, version } = splitApiVersion(apiVersion);
  return catalog
    .summarize(call)
    .find((one) => one.kind === kind && one.group === group && one.version === version && one.verbs.includes("list"));
}

export async function findParamResource(
  request: AdmissionRequest,
  paramKind: ParamKind,
): Promise<Resource | undefined> {
  const summary = summarizeParams(request, paramKind);
  return summary && request.catalog.find(request.call, summary);
}

/** The parameters that a binding selects for a request, read afresh, or why the binding cannot be used. */
export async function collectParams(
  request: AdmissionRequest,
  resource: Resource,
  ref: ParamRef,
): Promise<KubeObject[] | { fault: string }> {
  const { call } = request;
  const namespace = resource.isNamespaced ? (ref.namespace ?? namespaceOf(request)) : "";
  if (resource.isNamespaced && !namespace)
    return { fault: "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources" };
  if (!resource.isNamespaced && ref.namespace)
    return { fault: "paramRef.namespace must not be provided for a cluster-scoped `paramKind`" };
  const params = ref.name
    ? [await getObject(call, resource, namespace, ref.name)].filter((object) => object !== undefined)
    : await listObjects(call, resource, namespace, { labels: toSelector(ref.selector ?? {}) });
  if (params.length || ref.parameterNotFoundAction === "Allow") return params;
  return { fault: "no params found for policy binding with `Deny` parameterNotFoundAction" };
}
