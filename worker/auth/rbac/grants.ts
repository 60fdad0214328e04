import type { PolicyRule, RoleRef, Subject } from "../../../apis/generated/rbac.v1.ts";
import { type BindingView, clusterRoleBindings, roleBindings } from "../../../apis/rbac/bindings.ts";
import { clusterRoles, roles } from "../../../apis/rbac/roles.ts";
import type { Configuration, ViewTable } from "../../../machinery/configuration.ts";
import type { User } from "../../../machinery/object.ts";
import type { Resource } from "../../../machinery/resource.ts";
import { type Key, splitKey } from "../../../machinery/store/keys.ts";
import { compiled } from "../../config/compiled.ts";
import { serviceAccountUsername } from "./access.ts";

/** One binding's word for one subject. The namespace is empty for a ClusterRoleBinding. */
export type Grant = {
  readonly namespace: string;
  readonly binding: string;
  readonly roleRef: RoleRef;
  readonly subject: Subject;
};

function holderOf({ kind, name, namespace }: Subject, bindingNamespace: string): string {
  return kind === "ServiceAccount"
    ? `User/${serviceAccountUsername(namespace || bindingNamespace, name)}`
    : `${kind}/${name}`;
}

const filed = new WeakMap<BindingView, [heading: string, grant: Grant][]>();

/** Kept for as long as the configuration view, since an index is made anew for each change to any binding. */
function filingsOf(key: Key, view: BindingView): [heading: string, grant: Grant][] {
  let grants = filed.get(view);
  if (!grants) {
    const { namespace, name: binding } = splitKey(key);
    const { roleRef, subjects = [] } = view;
    grants = subjects.map((subject) => [
      `${namespace}/${holderOf(subject, namespace)}`,
      { namespace, binding, roleRef, subject },
    ]);
    filed.set(view, grants);
  }
  return grants;
}

/** By namespace and holder, so that a request looks only at its own user's bindings. */
function indexOf(bindings: Resource): (configuration: Configuration) => Map<string, Grant[]> {
  return compiled([bindings], (table: ViewTable<BindingView>) => {
    const index = new Map<string, Grant[]>();
    for (const [key, view] of table) {
      for (const [heading, grant] of filingsOf(key, view)) {
        const grants = index.get(heading);
        if (grants) grants.push(grant);
        else index.set(heading, [grant]);
      }
    }
    return index;
  });
}

const clusterIndex = indexOf(clusterRoleBindings);
const namespaceIndex = indexOf(roleBindings);

function* allGrantsTo(configuration: Configuration, { username, groups }: User, namespace: string): Generator<Grant> {
  const holders = new Set([`User/${username}`, ...groups.map((group) => `Group/${group}`)]);
  const everywhere = clusterIndex(configuration);
  for (const holder of holders) yield* everywhere.get(`/${holder}`) ?? [];
  if (!namespace || namespace.includes("/")) return;
  const local = namespaceIndex(configuration);
  for (const holder of holders) yield* local.get(`${namespace}/${holder}`) ?? [];
}

/** The first grant of each role, or a check would cost a role's rules times its subjects. */
export function* grantsTo(configuration: Configuration, user: User, namespace: string): Generator<Grant> {
  const seen = new Set<string>();
  for (const grant of allGrantsTo(configuration, user, namespace)) {
    const role = `${grant.roleRef.kind}/${grant.roleRef.name}`;
    if (seen.has(role)) continue;
    seen.add(role);
    yield grant;
  }
}

/** Nothing, if there is no such role. */
export function rulesOfRole(
  configuration: Configuration,
  { kind, name }: RoleRef,
  namespace: string,
): PolicyRule[] | undefined {
  return kind === "Role" ? configuration.get(roles, namespace, name) : configuration.get(clusterRoles, "", name);
}

export function rulesOfUser(configuration: Configuration, user: User, namespace: string): PolicyRule[] {
  return [...grantsTo(configuration, user, namespace)].flatMap(
    (grant) => rulesOfRole(configuration, grant.roleRef, grant.namespace) ?? [],
  );
}
