import type { JSONWebKeySet } from "jose";
import * as v from "valibot";
import type { Issuer } from "../../../apis/tenancy/issuers.ts";
import type { Call } from "../../contracts/call.ts";
import type { Outbound } from "../../platform/outbound.ts";

export const FETCH_TIMEOUT_MS = 5000;
const MAX_DOCUMENT_BYTES = 128 * 1024;
const MAX_KEYS = 32;

async function fetchDocument<T>(
  outbound: Outbound,
  { cluster }: Call,
  { certificateAuthority }: Issuer,
  url: string,
  schema: v.GenericSchema<unknown, T>,
): Promise<T> {
  const response = await outbound.fetch(
    { url },
    {
      tenant: cluster.tenant.metadata.name ?? "",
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

/** The issuer's public keys, found through its discovery document. It reaches no store. */
export async function fetchKeySet(outbound: Outbound, call: Call, issuer: Issuer): Promise<JSONWebKeySet> {
  const notDiscovery = "is not a discovery document";
  const { jwks_uri } = await fetchDocument(
    outbound,
    call,
    issuer,
    `${issuer.url.replace(/\/$/, "")}/.well-known/openid-configuration`,
    v.object({ issuer: v.literal(issuer.url, "names another issuer"), jwks_uri: v.string(notDiscovery) }, notDiscovery),
  );
  const notKeys = `is not a set of at most ${MAX_KEYS} keys`;
  const keys = v.pipe(
    v.array(v.looseObject({ kty: v.string(notKeys) }, notKeys), notKeys),
    v.maxLength(MAX_KEYS, notKeys),
  );
  return fetchDocument(outbound, call, issuer, jwks_uri, v.object({ keys }, notKeys));
}
