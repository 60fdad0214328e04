import type { Configuration } from "../../../machinery/configuration.ts";
import type { User } from "../../../machinery/object.ts";
import { forbidden, type StatusError } from "../../../machinery/status.ts";
import type { Call } from "../../contracts/call.ts";
import { type Access, type Decision, MASTERS, resourceOf } from "./access.ts";
import { type Grant, grantsTo, rulesOfRole } from "./grants.ts";
import { allows } from "./rules.ts";

const ALLOWED: Decision = { isAllowed: true };
const quoted = JSON.stringify;

function describe({ namespace, binding, roleRef, subject }: Grant): string {
  const by = namespace ? `RoleBinding ${quoted(`${binding}/${namespace}`)}` : `ClusterRoleBinding ${quoted(binding)}`;
  const to = subject.kind === "ServiceAccount" ? `${subject.name}/${subject.namespace || namespace}` : subject.name;
  return `RBAC: allowed by ${by} of ${roleRef.kind} ${quoted(roleRef.name)} to ${subject.kind} ${quoted(to)}`;
}

export function missingRole({ roleRef }: Grant): string {
  return `${roleRef.kind.toLowerCase()}.${roleRef.apiGroup} ${quoted(roleRef.name)} not found`;
}

/** Members of `system:masters` may do anything, so that no change of roles can lock the administrator out. */
export function authorize(configuration: Configuration, user: User, access: Access): Decision {
  if (user.groups.includes(MASTERS)) return ALLOWED;
  const missing = new Set<string>();
  for (const grant of grantsTo(configuration, user, access.namespace ?? "")) {
    const { roleRef } = grant;
    const rules = rulesOfRole(configuration, roleRef, grant.namespace);
    if (!rules) missing.add(missingRole(grant));
    else if (rules.some((rule) => allows(rule, access))) return { isAllowed: true, reason: describe(grant) };
  }
  return { isAllowed: false, reason: missing.size ? `RBAC: ${[...missing].join(", ")}` : undefined };
}

export function refusal({ username }: User, access: Access, { reason }: Decision): StatusError {
  const { verb, path, group = "", plural = "", namespace, name = "" } = access;
  const scope = namespace ? `in the namespace ${quoted(namespace)}` : "at the cluster scope";
  const what =
    path === undefined
      ? `resource ${quoted(resourceOf(access))} in API group ${quoted(group)} ${scope}`
      : `path ${quoted(path)}`;
  return forbidden(
    { group, plural },
    name,
    `User ${quoted(username)} cannot ${verb} ${what}${reason ? `: ${reason}` : ""}`,
  );
}

export function isAllowed({ cluster, user }: Call, access: Access): boolean {
  return authorize(cluster.configuration, user, access).isAllowed;
}

export function assertAllowed({ cluster, user }: Call, access: Access): void {
  const decision = authorize(cluster.configuration, user, access);
  if (!decision.isAllowed) throw refusal(user, access, decision);
}
