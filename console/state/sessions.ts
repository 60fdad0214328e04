// One token for each tenant, kept for this browser tab only. A token never enters a URL.
import { signal } from "@preact/signals";
import { Client, customResource } from "../../client/index.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";

export const TENANTS = customResource({
  apiVersion: "tenancy.edgeplane.dev/v1",
  kind: "Tenant",
  plural: "tenants",
  isNamespaced: false,
});

const STORAGE_KEY = "edgeplane.tokens";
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

export function signOut(tenant: string): void {
  keep([...tokens.value].filter(([name]) => name !== tenant));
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
      }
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

/** Signs in to a tenant with a token that `root` issues. */
export async function enterFromRoot(tenant: string): Promise<void> {
  const body = {
    apiVersion: "authentication.k8s.io/v1",
    kind: "TokenRequest",
    spec: { expirationSeconds: VISIT_SECONDS },
  };
  const { status } = await clientFor(ROOT_TENANT)
    .resource(TENANTS)
    .subresource<{ status: { token: string } }>(tenant, "token", { method: "POST", body });
  await signIn(tenant, status.token);
}
