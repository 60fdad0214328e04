import type { TokenRequest } from "../apis/generated/authentication.v1.ts";
import type { Tenant } from "../machinery/tenant.ts";
import { customResource, objectPath, type ResourceRef } from "./ref.ts";
import type { TokenSource, Transport } from "./transport.ts";

/** Only the tenant `root` serves them. */
export const tenants: ResourceRef<Tenant> = customResource({
  apiVersion: "tenancy.edgeplane.dev/v1",
  kind: "Tenant",
  plural: "tenants",
  isNamespaced: false,
});

const TOKEN_SECONDS = 3600;
const RENEW_AFTER_MS = 0.8 * TOKEN_SECONDS * 1000;

/** A server's URL without its tenant, and that tenant if the path names one. */
export function splitServer(server: string): { base: string; tenant: string | undefined } {
  const [, base = "", tenant] = /^(.*?)(?:\/clusters\/([^/]+))?\/?$/.exec(server) ?? [];
  return { base, tenant };
}

/** Tokens of a tenant's administrator, which `root` issues. Requests that need a new one together share it. */
export function administratorTokens(root: Transport, name: string): TokenSource {
  let held: { token: Promise<string | undefined>; renewAt: number } | undefined;
  const issue = async (): Promise<string | undefined> => {
    const request = { method: "POST", body: { spec: { expirationSeconds: TOKEN_SECONDS } } };
    return (await root.request<TokenRequest>(`${objectPath(tenants, "", name)}/token`, request)).status?.token;
  };
  return async ({ refused }) => {
    const seen = held;
    const token = await seen?.token.catch(() => undefined);
    if (token && token !== refused && Date.now() < (seen?.renewAt ?? 0)) return token;
    if (!held || held === seen) held = { token: issue(), renewAt: Date.now() + RENEW_AFTER_MS };
    return held.token;
  };
}
