import type { ClusterRole, PolicyRule, RoleBinding } from "../../../apis/generated/rbac.v1.ts";
import { RBAC_GROUP } from "../../../apis/rbac/roles.ts";
import { deepEqual } from "../../../machinery/json.ts";
import { type KubeObject, withMetadata } from "../../../machinery/object.ts";
import { forbidden, notFound } from "../../../machinery/status.ts";
import { type Access, resourceOf } from "../../auth/rbac/access.ts";
import { isAllowed } from "../../auth/rbac/authorize.ts";
import { rulesOfRole, rulesOfUser } from "../../auth/rbac/grants.ts";
import { accessesOf, allows } from "../../auth/rbac/rules.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";

const EVERYTHING: PolicyRule[] = [
  { verbs: ["*"], apiGroups: ["*"], resources: ["*"] },
  { verbs: ["*"], nonResourceURLs: ["*"] },
];
/** A rule's lists multiply, so a small role can grant more things than could ever be checked. */
const MAX_COMPARISONS = 5_000_000;
const MAX_NAMED = 20;

function describe(access: Access): string {
  const { verb, path, group, name } = access;
  const parts =
    path === undefined
      ? { APIGroups: group, Resources: resourceOf(access), ResourceNames: name }
      : { NonResourceURLs: path };
  const listed = Object.entries({ ...parts, Verbs: verb }).filter(([, value]) => value !== undefined);
  return `{${listed.map(([label, value]) => `${label}:[${JSON.stringify(value)}]`).join(", ")}}`;
}

function assertHeld({ call, resource, namespace, name }: AdmissionRequest, wanted: readonly PolicyRule[]): void {
  const held = rulesOfUser(call.cluster.configuration, call.user, namespace);
  const cost = held.reduce((sum, rule) => sum + Object.values(rule).flat().length, 1);
  const lacking: string[] = [];
  let comparisons = 0;
  for (const access of wanted.values().flatMap(accessesOf)) {
    comparisons += cost / 10 + 1;
    if (comparisons > MAX_COMPARISONS)
      throw forbidden(resource, name, "the rules grant too many combinations to check against the user's own");
    if (!held.some((rule) => allows(rule, access)) && lacking.push(describe(access)) === MAX_NAMED) break;
  }
  if (lacking.length === 0) return;
  const who = `user ${JSON.stringify(call.user.username)} (groups=${JSON.stringify(call.user.groups)})`;
  throw forbidden(
    resource,
    name,
    `${who} is attempting to grant RBAC permissions not currently held:\n${lacking.join("\n")}`,
  );
}

function checkRole(request: AdmissionRequest): void {
  const { call, resource, namespace, name, operation } = request;
  if (
    isAllowed(call, {
      verb: "escalate",
      group: RBAC_GROUP,
      plural: resource.plural,
      namespace,
      name: operation === "CREATE" ? "" : name,
    })
  )
    return;
  const [role, previous] = [request.object as ClusterRole, request.previous as ClusterRole | undefined];
  // An aggregated role may come to hold anything.
  assertHeld(request, role.aggregationRule || previous?.aggregationRule ? EVERYTHING : (role.rules ?? []));
}

function checkBinding(request: AdmissionRequest): void {
  const { call, resource, namespace } = request;
  const { roleRef } = request.object as RoleBinding;
  if (
    isAllowed(call, {
      verb: "bind",
      group: RBAC_GROUP,
      plural: `${roleRef.kind.toLowerCase()}s`,
      namespace,
      name: roleRef.name,
    })
  )
    return;
  const rules = rulesOfRole(call.cluster.configuration, roleRef, namespace);
  if (!rules) throw notFound(resource, roleRef.name);
  assertHeld(request, rules);
}

/** The garbage collector changes owners and finalizers of roles whose rights it does not hold. */
function withoutLifecycle(object: KubeObject): KubeObject {
  return withMetadata(object, { ownerReferences: undefined, finalizers: undefined, managedFields: undefined });
}

/** Nobody grants what they do not hold themselves, without the verb `escalate` or `bind`. */
export const rbacEscalation: AdmissionPlugin = {
  name: "RBACEscalation",
  validate(request) {
    const { resource, object, previous } = request;
    if (resource.group !== RBAC_GROUP || resource.definedBy || !object) return;
    if (previous && deepEqual(withoutLifecycle(object), withoutLifecycle(previous))) return;
    if (resource.kind.endsWith("Binding")) checkBinding(request);
    else checkRole(request);
  },
};
