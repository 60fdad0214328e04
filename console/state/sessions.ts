// One token for each tenant, kept for this browser tab only. No token that lasts enters a URL.

import { signal } from "@preact/signals";
import { authentication, Client, customResource } from "../../client/index.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";

export const TENANTS = customResource({
  apiVersion: "tenancy.edgeplane.dev/v1",
  kind: "Tenant",
  plural: "tenants",
  isNamespaced: false,
});

const STORAGE_KEY = "edgeplane.tokens";
const VISITS_KEY = "edgeplane.visits";
const VISIT_SECONDS = 8 * 3600;

export const tokens = signal<ReadonlyMap<string, string>>(
  new Map(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]")),
);

/** The tenant whose token the server last stopped accepting. */
export const lapsed = signal("");

function keep(entries: [tenant: string, token: string][]): void {
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(entries));
  tokens.value = new Map(entries);
}

/** The tenants whose token `root` issued. */
function visited(): string[] {
  return JSON.parse(sessionStorage.getItem(VISITS_KEY) ?? "[]");
}

/** Signing out of `root` also leaves the tenants that were entered from it. */
export function signOut(tenant: string): void {
  const leaving = tenant === ROOT_TENANT ? [tenant, ...visited()] : [tenant];
  sessionStorage.setItem(VISITS_KEY, JSON.stringify(visited().filter((name) => !leaving.includes(name))));
  keep([...tokens.value].filter(([name]) => !leaving.includes(name)));
}

async function saysTenantIsGone(response: Response, tenant: string): Promise<boolean> {
  if (response.status !== 404) return false;
  const { details } = await response
    .clone()
    .json()
    .catch(() => ({}));
  return details?.kind === TENANTS.plural && details.name === tenant;
}

/** Asks each tenant in the switcher whether it is still there. */
export function forgetDeletedTenants(): void {
  for (const tenant of tokens.value.keys())
    void clientFor(tenant)
      .request("/version")
      .catch(() => {});
}

export function clientFor(tenant: string, token = tokens.value.get(tenant)): Client {
  return new Client({
    server: `${location.origin}/clusters/${encodeURIComponent(tenant)}`,
    token,
    fieldManager: "edgeplane-console",
    watchOver: "websocket",
    async fetch(request) {
      const response = await fetch(request);
      if (response.status === 401 && tokens.value.get(tenant) === token) {
        lapsed.value = tenant;
        signOut(tenant);
      } else if (tenant !== ROOT_TENANT && (await saysTenantIsGone(response, tenant))) signOut(tenant);
      return response;
    },
  });
}

/** Keeps the token only if the tenant accepts it. */
export async function signIn(tenant: string, token: string): Promise<void> {
  await clientFor(tenant, token).request("/api");
  lapsed.value = "";
  keep([...tokens.value, [tenant, token]]);
}

/** A token of a tenant's administrator, which `root` issues. */
export async function administratorToken(tenant: string, expirationSeconds: number): Promise<string> {
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec: { expirationSeconds } };
  const tenants = clientFor(ROOT_TENANT).resource(TENANTS);
  return (await tenants.subresource<{ status: { token: string } }>(tenant, "token", { method: "POST", body })).status
    .token;
}

export async function enterFromRoot(tenant: string): Promise<void> {
  await signIn(tenant, await administratorToken(tenant, VISIT_SECONDS));
  sessionStorage.setItem(VISITS_KEY, JSON.stringify([...visited(), tenant]));
}

/** Trades the token of a link for one that lasts, and revokes it, so that the link works once. */
export async function signInOnce(tenant: string, token: string): Promise<void> {
  const client = clientFor(tenant, token);
  const { username, groups } =
    (await client.resource(authentication.selfSubjectReviews).create({})).status?.userInfo ?? {};
  const body = { username, groups, expirationSeconds: VISIT_SECONDS };
  const session = await client.request<{ token: string }>("/identity/tokens", { method: "POST", body });
  await clientFor(tenant, session.token).request("/identity/revocations", { method: "POST", body: { token } });
  await signIn(tenant, session.token);
}
