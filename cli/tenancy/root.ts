import { Client } from "../../client/index.ts";
import { type Context, type KubeconfigOptions, loadContext, optionsFor } from "../../client/node/index.ts";
import { contextsAt } from "../../client/node/kubeconfig.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import type { Access } from "./kubeconfigs.ts";

export const TENANTS = "/apis/tenancy.edgeplane.dev/v1/tenants";

export function clientOf(context: Context): Client {
  return new Client(optionsFor(context));
}

/** The URL of another tenant on the same server. */
export function tenantUrl(server: string, name: string): string {
  return `${server.replace(/(\/clusters\/[^/]+)?\/?$/, "")}/clusters/${name}`;
}

export function tenantPath(name: string): string {
  return `${TENANTS}/${encodeURIComponent(name)}`;
}

/** The chosen context if it is `root`'s, and else the one that reaches `root` on the same server. */
export function rootContext(options: KubeconfigOptions): Context {
  const chosen = loadContext(options);
  const url = tenantUrl(chosen.cluster.server, ROOT_TENANT);
  const names = contextsAt(url, options);
  const context = names.find((name) => name === chosen.name) ?? names[0];
  if (!context) throw new Error(`tenants are managed at ${url}, and the kubeconfig has no context for it`);
  return loadContext({ ...options, context });
}

export async function administratorToken(root: Context, name: string, expirationSeconds: number): Promise<string> {
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec: { expirationSeconds } };
  const answer = await clientOf(root).request<{ status: { token: string } }>(`${tenantPath(name)}/token`, {
    method: "POST",
    body,
  });
  return answer.status.token;
}

/** The way into a tenant on `root`'s server, as its administrator. */
export async function administratorAccess(root: Context, name: string, expirationSeconds: number): Promise<Access> {
  const cluster = { ...root.cluster, server: tenantUrl(root.cluster.server, name) };
  return { name, cluster, token: await administratorToken(root, name, expirationSeconds) };
}
