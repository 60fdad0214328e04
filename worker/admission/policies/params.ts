import type { ParamKind, ParamRef } from "../../../apis/generated/admissionregistration.v1.ts";
import { type KubeObject, splitApiVersion } from "../../../machinery/object.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { ResourceSummary } from "../../../machinery/resource-summary.ts";
import { toSelector } from "../../../machinery/selectors/selector.ts";
import type { AdmissionRequest } from "../../contracts/admission.ts";
import { getObject, visitObjects } from "../../storage/objects.ts";
import { rangeOf } from "../../storage/range.ts";
import { Storage } from "../../storage/storage.ts";
import { namespaceOf } from "../matching/rules.ts";

/** The stored resource that a policy takes its parameters from, if the tenant has it. */
export function summarizeParams(
  { call, rulesOf = call, catalog }: AdmissionRequest,
  { apiVersion = "", kind }: ParamKind,
): ResourceSummary | undefined {
  const { group, version } = splitApiVersion(apiVersion);
  return catalog
    .summarize(rulesOf)
    .find((one) => one.kind === kind && one.group === group && one.version === version && one.verbs.includes("list"));
}

export async function findParamResource(
  request: AdmissionRequest,
  paramKind: ParamKind,
): Promise<Resource | undefined> {
  const summary = summarizeParams(request, paramKind);
  return summary && request.catalog.find(request.rulesOf ?? request.call, summary);
}

/** Visits the parameters that a binding selects for a request, read afresh. Returns why it cannot be used, if so. */
export async function visitParams(
  request: AdmissionRequest,
  resource: Resource,
  ref: ParamRef,
  visit: (param: KubeObject) => void | Promise<void>,
): Promise<string | undefined> {
  const call = request.rulesOf ?? request.call;
  const namespace = resource.isNamespaced ? (ref.namespace ?? namespaceOf(request)) : "";
  if (resource.isNamespaced && !namespace)
    return "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources";
  if (!resource.isNamespaced && ref.namespace)
    return "paramRef.namespace must not be provided for a cluster-scoped `paramKind`";
  let isFound = false;
  const visitAll = async (params: readonly KubeObject[]): Promise<void> => {
    isFound ||= params.length > 0;
    for (const param of params) await visit(param);
  };
  if (ref.name)
    await visitAll([await getObject(call, resource, namespace, ref.name)].filter((one) => one !== undefined));
  else {
    const range = rangeOf(resource, namespace, { labels: toSelector(ref.selector ?? {}) });
    await visitObjects(await Storage.open(call, resource), range, visitAll);
  }
  if (isFound || ref.parameterNotFoundAction === "Allow") return undefined;
  return "no params found for policy binding with `Deny` parameterNotFoundAction";
}
