import type { AuditPolicy, AuditRule, AuditStage } from "../../../machinery/audit.ts";
import type { User } from "../../../machinery/object.ts";
import { resourceOf } from "../../auth/rbac/access.ts";
import type { RequestInfo } from "../../endpoints/request/info.ts";

export type Subject = Pick<
  RequestInfo,
  "isResourceRequest" | "verb" | "path" | "group" | "plural" | "subresource" | "namespace" | "name"
>;

/** Heartbeats and Events would crowd out all else, and reads would cost more to record than to serve. */
const USUAL: AuditPolicy = {
  omitStages: ["RequestReceived"],
  rules: [
    { level: "Metadata", resources: [{ resources: ["secrets"] }] },
    { level: "None", verbs: ["get", "list", "watch", "head", "options"] },
    {
      level: "None",
      resources: [
        { resources: ["events"] },
        { group: "events.k8s.io" },
        { group: "coordination.k8s.io" },
        { group: "authorization.k8s.io" },
      ],
    },
    { level: "Metadata" },
  ],
};
const REFUSED: AuditPolicy = { omitStages: ["RequestReceived"], rules: [{ level: "Metadata" }] };

/** For a tenant without a policy of its own. */
export function defaultPolicy(code: number): AuditPolicy {
  return code === 401 || code === 403 ? REFUSED : USUAL;
}

/** An empty list leaves a rule open. */
function admits(values: readonly string[] | undefined, value: string): boolean {
  return !values?.length || values.includes(value);
}

function coversPath(pattern: string, path: string): boolean {
  return pattern.endsWith("*") ? path.startsWith(pattern.slice(0, -1)) : pattern === path;
}

function coversResource(pattern: string, subject: Subject): boolean {
  if (pattern === "*" || pattern === resourceOf(subject)) return true;
  if (pattern.startsWith("*/")) return pattern.slice(2) === subject.subresource;
  return pattern.endsWith("/*") && pattern.slice(0, -2) === subject.plural;
}

function matches(rule: AuditRule, { username = "", groups = [] }: Partial<User>, subject: Subject): boolean {
  const { userGroups, namespaces, resources, nonResourceURLs } = rule;
  if (!admits(rule.verbs, subject.verb) || !admits(rule.users, username)) return false;
  if (userGroups?.length && !userGroups.some((group) => groups.includes(group))) return false;
  if (!namespaces?.length && !resources?.length) {
    if (!nonResourceURLs?.length) return true;
    return !subject.isResourceRequest && nonResourceURLs.some((pattern) => coversPath(pattern, subject.path));
  }
  if (!subject.isResourceRequest || !admits(namespaces, subject.namespace)) return false;
  return (
    !resources?.length ||
    resources.some(
      ({ group = "", resources: patterns, resourceNames }) =>
        group === subject.group &&
        admits(resourceNames, subject.name) &&
        (!patterns?.length || patterns.some((pattern) => coversResource(pattern, subject))),
    )
  );
}

export function isRecorded(policy: AuditPolicy, rule: AuditRule, stage: AuditStage): boolean {
  return !policy.omitStages?.includes(stage) && !rule.omitStages?.includes(stage);
}

/** The rule that has the request recorded, if any. `user` is who authenticated, not who was acted as. */
export function ruleFor({ rules }: AuditPolicy, user: Partial<User>, subject: Subject): AuditRule | undefined {
  const rule = rules.find((candidate) => matches(candidate, user, subject));
  return rule?.level === "None" ? undefined : rule;
}
