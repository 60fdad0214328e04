import type { Api, Body, Watch } from "./api.ts";

export const TENANTS = "/apis/tenancy.edgeplane.dev/v1/tenants";
export const RBAC = "/apis/rbac.authorization.k8s.io/v1";
export const AUTHN = "/apis/authentication.k8s.io/v1";
export const CORE = "/api/v1/namespaces/default";

export function tenantObject(name: string, spec: object = {}): Body {
  return { apiVersion: "tenancy.edgeplane.dev/v1", kind: "Tenant", metadata: { name }, spec };
}

export async function userToken(admin: Api, username: string, rest: object = {}): Promise<string> {
  return (await admin.create("/identity/tokens", { username, ...rest })).token;
}

export async function accountToken(admin: Api, account = "default", spec: object = {}): Promise<string> {
  return (await admin.create(`${CORE}/serviceaccounts/${account}/token`, { spec })).status.token;
}

/** The administrator of a tenant that exists. */
export async function administer(root: Api, name: string): Promise<Api> {
  const { status } = await root.create(`${TENANTS}/${name}/token`, {});
  return Object.assign(root.as(status.token), { name, url: root.url.replace(/root$/, name) });
}

/** A ClusterRole and its binding to a user, both under `name`. */
export async function grant(admin: Api, name: string, user: string, rule: object): Promise<void> {
  await admin.create(`${RBAC}/clusterroles`, { metadata: { name }, rules: [rule] });
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name };
  const subjects = [{ kind: "User", name: user }];
  await admin.create(`${RBAC}/clusterrolebindings`, { metadata: { name }, roleRef, subjects });
}

/** The user that a token stands for, or the status that refused it. */
export async function whoIs(api: Api, token: string): Promise<Body> {
  const { status, body } = await api.as(token).post(`${AUTHN}/selfsubjectreviews`, {});
  return status === 201 ? body.status.userInfo : status;
}

/** The names of the objects that a watch sent until the server ended it. */
export async function untilClosed(watch: Watch): Promise<string[]> {
  if (watch.status !== 200) throw new Error(`the watch was refused with ${watch.status}`);
  const names: string[] = [];
  for (let event = await watch.next(); event; event = await watch.next()) names.push(event.object.metadata.name);
  return names;
}
