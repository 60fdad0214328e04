import { CATCH_ALL } from "../../../apis/flowcontrol/defaults.ts";
import type { PolicyRulesWithSubjects, Subject } from "../../../apis/generated/flowcontrol.v1.ts";
import type { User } from "../../../machinery/object.ts";
import { resourceOf, serviceAccountUsername } from "../../auth/rbac/access.ts";
import type { Plan, Schema } from "../../config/flow-plan.ts";
import type { RequestInfo } from "../../endpoints/request/info.ts";

/** A flow's name outlives its request, and a path may name a namespace of any length. */
const MAX_NAMESPACE_LENGTH = 63;

function lists(values: readonly string[] | null, value: string): boolean {
  return values !== null && (values[0] === "*" || values.includes(value));
}

function isSubject({ user, group, serviceAccount }: Subject, { username, groups }: User): boolean {
  if (user) return user.name === "*" || user.name === username;
  if (group) return group.name === "*" || groups.includes(group.name);
  if (!serviceAccount) return false;
  const { namespace, name } = serviceAccount;
  return name === "*"
    ? username.startsWith(serviceAccountUsername(namespace, ""))
    : username === serviceAccountUsername(namespace, name);
}

/** A pattern covers the paths below it, with or without a closing star. */
function coversPath(pattern: string, path: string): boolean {
  return pattern === "*" || pattern === path || path.startsWith(pattern.replace(/\/?\*?$/, "/"));
}

function covers({ resourceRules = [], nonResourceRules = [] }: PolicyRulesWithSubjects, info: RequestInfo): boolean {
  const { verb, namespace, path } = info;
  if (!info.isResourceRequest) {
    return nonResourceRules.some(
      ({ verbs, nonResourceURLs }) => lists(verbs, verb) && nonResourceURLs?.some((url) => coversPath(url, path)),
    );
  }
  return resourceRules.some(
    (rule) =>
      lists(rule.verbs, verb) &&
      lists(rule.apiGroups, info.group) &&
      lists(rule.resources, resourceOf(info)) &&
      (namespace ? lists(rule.namespaces, namespace) : rule.clusterScope),
  );
}

export function classify({ schemas }: Plan, user: User, info: RequestInfo): Schema {
  for (const schema of schemas) {
    for (const rule of schema.spec.rules ?? [])
      if (rule.subjects?.some((subject) => isSubject(subject, user)) && covers(rule, info)) return schema;
  }
  // An impersonated user may be in neither of the groups that it names.
  return schemas.find(({ name }) => name === CATCH_ALL) as Schema;
}

/** Flows of one level are treated alike. */
export function flowOf({ name, spec }: Schema, { username }: User, { namespace }: RequestInfo): string {
  const method = spec.distinguisherMethod?.type;
  return method ? `${name}/${method === "ByUser" ? username : namespace.slice(0, MAX_NAMESPACE_LENGTH)}` : name;
}
