import { Hono } from "hono";
import { issuerPath } from "../../auth/tokens/account-tokens.ts";
import { keyringOf, trustedKeyIds } from "../../auth/tokens/keyring.ts";
import type { SigningKeys } from "../../auth/tokens/signing-keys.ts";
import { ACCOUNT_ALGORITHM } from "../../auth/tokens/signing-keys.ts";
import type { ApiEnv } from "../request/call.ts";

const KEYS_PATH = "/openid/v1/jwks";
/** Short, since a new key signs at once. */
const CACHEABLE = { "cache-control": "public, max-age=60" };

/** How others verify the tenant's ServiceAccount tokens. Unlike in Kubernetes, anyone may read it. */
export const issuer = (signingKeys: SigningKeys): Hono<ApiEnv> =>
  new Hono<ApiEnv>()
    .get("/.well-known/openid-configuration", ({ var: { call } }) => {
      const document = {
        issuer: call.origin + issuerPath(call),
        jwks_uri: call.origin + issuerPath(call) + KEYS_PATH,
        response_types_supported: ["id_token"],
        subject_types_supported: ["public"],
        id_token_signing_alg_values_supported: [ACCOUNT_ALGORITHM],
      };
      return Response.json(document, { headers: CACHEABLE });
    })
    .get(KEYS_PATH, async ({ var: { call } }) => {
      const { cluster } = call;
      const ids = trustedKeyIds(keyringOf(cluster), call.now());
      const names = ids.flatMap((id) => signingKeys.namesOf(cluster, id));
      const keys = await Promise.all(names.map(async (name) => (await signingKeys.accountKey(cluster, name)).jwk));
      return Response.json({ keys }, { headers: { ...CACHEABLE, "content-type": "application/jwk-set+json" } });
    });
