import type { PolicyRule } from "../../../apis/generated/rbac.v1.ts";
import { type Access, resourceOf } from "./access.ts";

function lists(values: readonly string[] | null | undefined, wanted: string): boolean {
  return values?.some((value) => value === "*" || value === wanted) ?? false;
}

export function allows(rule: PolicyRule, access: Access): boolean {
  const { verb, path, group = "", subresource, name } = access;
  if (!lists(rule.verbs, verb)) return false;
  if (path !== undefined) {
    return (
      rule.nonResourceURLs?.some(
        (url) => url === path || (url.endsWith("*") && path.startsWith(url.replace(/(?<!\*)\*+$/, ""))),
      ) ?? false
    );
  }
  return (
    lists(rule.apiGroups, group) &&
    (lists(rule.resources, resourceOf(access)) ||
      Boolean(subresource && rule.resources?.includes(`*/${subresource}`))) &&
    (!rule.resourceNames?.length || (name !== undefined && rule.resourceNames.includes(name)))
  );
}

/** Each single thing that a rule grants. A wildcard stays one, so only a wildcard covers it. */
export function* accessesOf({
  verbs,
  apiGroups = [],
  resources = [],
  resourceNames,
  nonResourceURLs = [],
}: PolicyRule): Generator<Access> {
  for (const verb of verbs ?? []) {
    for (const path of nonResourceURLs) yield { verb, path };
    for (const group of apiGroups) {
      for (const resource of resources) {
        const slash = resource.indexOf("/");
        const parts =
          slash < 0
            ? { plural: resource }
            : { plural: resource.slice(0, slash), subresource: resource.slice(slash + 1) };
        for (const name of resourceNames ?? [undefined]) yield { verb, group, ...parts, name };
      }
    }
  }
}
