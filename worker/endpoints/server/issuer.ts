import { Hono } from "hono";
import { issuerOf } from "../../auth/tokens/account-tokens.ts";
import { keyringOf, trustedKeyIds } from "../../auth/tokens/keyring.ts";
import { ACCOUNT_ALGORITHM, accountKey } from "../../auth/tokens/signing-keys.ts";
import type { ApiEnv } from "../request/call.ts";

const KEYS_PATH = "/openid/v1/jwks";
/** Short, since a new key signs at once. */
const CACHEABLE = { "cache-control": "public, max-age=60" };

/** How others verify the tenant's ServiceAccount tokens. Unlike in Kubernetes, anyone may read it. */
export const issuer = new Hono<ApiEnv>()
  .get("/.well-known/openid-configuration", ({ env }) => {
    const document = {
      issuer: issuerOf(env),
      jwks_uri: issuerOf(env) + KEYS_PATH,
      response_types_supported: ["id_token"],
      subject_types_supported: ["public"],
      id_token_signing_alg_values_supported: [ACCOUNT_ALGORITHM],
    };
    return Response.json(document, { headers: CACHEABLE });
  })
  .get(KEYS_PATH, async ({ env: { runtime, cluster } }) => {
    const ids = trustedKeyIds(keyringOf(cluster), Date.now());
    const keys = await Promise.all(ids.map(async (id) => (await accountKey(runtime.secret, cluster.identity, id)).jwk));
    return Response.json({ keys }, { headers: { ...CACHEABLE, "content-type": "application/jwk-set+json" } });
  });
