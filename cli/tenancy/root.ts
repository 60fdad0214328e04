import { Client } from "../../client/index.ts";
import { type Context, type KubeconfigOptions, loadContext, optionsFor } from "../../client/node/index.ts";
import { contextsAt } from "../../client/node/kubeconfig.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import type { Access } from "./kubeconfigs.ts";
import { publicCluster } from "./location.ts";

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

type Issued = { metadata: { annotations?: Record<string, string> }; status: { token: string } };

function requestToken(root: Context, name: string, expirationSeconds: number): Promise<Issued> {
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec: { expirationSeconds } };
  return clientOf(root).request<Issued>(`${tenantPath(name)}/token`, { method: "POST", body });
}

export async function administratorToken(root: Context, name: string, expirationSeconds: number): Promise<string> {
  return (await requestToken(root, name, expirationSeconds)).status.token;
}

/** The way into a tenant on `root`'s server, for a kubeconfig that its administrator is given. */
export async function administratorAccess(root: Context, name: string, expirationSeconds: number): Promise<Access> {
  const cluster = { ...root.cluster, server: tenantUrl(root.cluster.server, name) };
  const { metadata, status } = await requestToken(root, name, expirationSeconds);
  return { name, cluster: publicCluster(cluster, name, metadata.annotations), token: status.token };
}
