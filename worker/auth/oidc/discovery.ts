import type { JSONWebKeySet } from "jose";
import * as v from "valibot";
import type { Issuer } from "../../../apis/tenancy/issuers.ts";
import type { Call } from "../../contracts/call.ts";
import type { Outbound } from "../../platform/outbound.ts";

export const FETCH_TIMEOUT_MS = 5000;
const MAX_DOCUMENT_BYTES = 128 * 1024;
const MAX_KEYS = 32;

/** With a `form`, it is a POST. */
export async function fetchDocument<T>(
  outbound: Outbound,
  { cluster }: Call,
  { certificateAuthority }: Issuer,
  url: string,
  schema: v.GenericSchema<unknown, T>,
  form?: URLSearchParams,
): Promise<T> {
  const response = await outbound.fetch(
    { url },
    {
      tenant: cluster.tenant.metadata.name ?? "",
      method: form ? "POST" : "GET",
      body: form,
      headers: { accept: "application/json, application/jwk-set+json" },
      timeoutMs: FETCH_TIMEOUT_MS,
      maxBytes: MAX_DOCUMENT_BYTES,
      caBundle: certificateAuthority && new TextEncoder().encode(certificateAuthority).toBase64(),
    },
  );
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(undefined, "is not JSON"), schema), await response.text());
  if (!result.success) throw new Error(`${url} ${result.issues[0].message}`);
  return result.output;
}

/** Where the issuer's discovery document says that one of its endpoints is. */
export async function endpointOf(
  outbound: Outbound,
  call: Call,
  issuer: Issuer,
  name: "jwks_uri" | "authorization_endpoint" | "token_endpoint",
): Promise<string> {
  const notDiscovery = "is not a discovery document";
  const schema = v.object(
    { issuer: v.literal(issuer.url, "names another issuer"), [name]: v.string(notDiscovery) },
    notDiscovery,
  );
  const url = `${issuer.url.replace(/\/$/, "")}/.well-known/openid-configuration`;
  return (await fetchDocument(outbound, call, issuer, url, schema))[name] as string;
}

/** The issuer's public keys. It reaches no store. */
export async function fetchKeySet(outbound: Outbound, call: Call, issuer: Issuer): Promise<JSONWebKeySet> {
  const keysUrl = await endpointOf(outbound, call, issuer, "jwks_uri");
  const notKeys = `is not a set of at most ${MAX_KEYS} keys`;
  const keys = v.pipe(
    v.array(v.looseObject({ kty: v.string(notKeys) }, notKeys), notKeys),
    v.maxLength(MAX_KEYS, notKeys),
  );
  return fetchDocument(outbound, call, issuer, keysUrl, v.object({ keys }, notKeys));
}
