// Which requests a webhook, a policy or a binding is asked about.
import { namespaces } from "../../../apis/core/namespaces.ts";
import type { MatchResources, NamedRuleWithOperations } from "../../../apis/generated/admissionregistration.v1.ts";
import type { ResourceSummary } from "../../../machinery/resource-summary.ts";
import { type Labels, selects, toSelector } from "../../../machinery/selectors/selector.ts";
import { namespaceMetadata } from "../../config/namespaces.ts";
import type { AdmissionRequest } from "../../contracts/admission.ts";

/** One of the groups and versions in which a resource is served. */
export type Version = Pick<ResourceSummary, "group" | "version" | "apiVersion">;

function offers(choices: readonly string[] = [], value: string): boolean {
  return choices.includes("*") || choices.includes(value);
}

/** All of a rule but its groups and versions. `pods/*` covers `pods` too. */
function covers(rule: NamedRuleWithOperations, { operation, resource, subresource, name }: AdmissionRequest): boolean {
  if (rule.scope === (resource.isNamespaced ? "Cluster" : "Namespaced")) return false;
  if (!offers(rule.operations, operation) || rule.resourceNames?.includes(name) === false) return false;
  return (rule.resources ?? []).some((entry) => {
    const [plural = "", part = ""] = entry.split("/");
    return offers([plural], resource.plural) && offers([part], subresource);
  });
}

/** The versions that show the same stored objects. */
function equivalents({ call, catalog, resource }: AdmissionRequest): Version[] {
  const { plural, conversion } = resource;
  const { group } = conversion?.home ?? resource;
  return catalog
    .summarize(call)
    .filter((other) => other.plural === plural && (other.conversion?.home ?? other).group === group);
}

/** The version in which the rules want the request: its own if they name that, or else the first equivalent one. */
function versionWanted(
  rules: readonly NamedRuleWithOperations[],
  { matchPolicy }: MatchResources,
  request: AdmissionRequest,
): Version | undefined {
  const covering = rules.filter((rule) => covers(rule, request));
  const firstOf = (versions: Version[]): Version | undefined =>
    covering.flatMap((rule) =>
      versions.filter(({ group, version }) => offers(rule.apiGroups, group) && offers(rule.apiVersions, version)),
    )[0];
  if (covering.length === 0) return undefined;
  return firstOf([request.resource]) ?? (matchPolicy === "Equivalent" ? firstOf(equivalents(request)) : undefined);
}

/** To webhooks and policies, a namespace is in itself. */
export function namespaceOf({ resource, namespace, name }: AdmissionRequest): string {
  return resource === namespaces ? name : namespace;
}

function namespaceLabels(request: AdmissionRequest): Labels | undefined {
  const { call, resource, subresource, object } = request;
  if (resource === namespaces && object && !subresource) return object.metadata.labels;
  return namespaceMetadata(call.cluster.configuration, namespaceOf(request))?.labels;
}

function isSelected(
  { namespaceSelector = {}, objectSelector = {} }: MatchResources,
  request: AdmissionRequest,
): boolean {
  const { resource, operation, object, previous } = request;
  const hasNamespace = resource.isNamespaced || resource === namespaces;
  if (hasNamespace && !selects(toSelector(namespaceSelector), namespaceLabels(request))) return false;
  const selector = toSelector(objectSelector);
  if (selector.length === 0) return true;
  return operation !== "CONNECT" && [object, previous].some((one) => one && selects(selector, one.metadata.labels));
}

/** The version in which the request is wanted, if it is. Without `resourceRules`, every resource is. */
export function matchRequest(match: MatchResources, request: AdmissionRequest): Version | undefined {
  const { resourceRules, excludeResourceRules = [] } = match;
  const version = resourceRules ? versionWanted(resourceRules, match, request) : request.resource;
  if (!version || versionWanted(excludeResourceRules, match, request)) return undefined;
  return isSelected(match, request) ? version : undefined;
}
