import { SignJWT } from "jose/jwt/sign";
import { jwtVerify } from "jose/jwt/verify";
import { ROOT_KEY_ID, rootKey, TOKEN_ISSUER } from "../../../machinery/root-token.ts";
import type { Call } from "../../contracts/call.ts";
import type { Cluster } from "../../storage/cluster.ts";
import { API_AUDIENCE, AUTHENTICATED, type Credential, credentialId } from "./credential.ts";
import { keyringOf } from "./keyring.ts";
import { userKey } from "./signing-keys.ts";

export const USER_ALGORITHM = "HS256";

export type Issued = { readonly token: string; readonly id: string; readonly expiresAt: number };
type Claims = { sub: string; groups: string[]; jti: string; exp: number };

/** One of edgeplane's own tokens: it names a user and groups, for one tenant. */
export async function signUserToken(
  secret: string,
  cluster: Cluster,
  { username, groups }: { username: string; groups: string[] },
  seconds: number,
): Promise<Issued> {
  const tenantId = cluster.identity;
  const kid = keyringOf(cluster).current;
  const iat = Math.floor(Date.now() / 1000);
  const claims: Claims = { sub: username, groups, jti: crypto.randomUUID(), exp: iat + seconds };
  const token = await new SignJWT({ iss: TOKEN_ISSUER, aud: tenantId, iat, ...claims })
    .setProtectedHeader({ alg: USER_ALGORITHM, kid })
    .sign(await userKey(secret, tenantId, kid));
  return { token, id: claims.jti, expiresAt: claims.exp * 1000 };
}

export async function verifyUserToken({ runtime, cluster }: Call, token: string, keyId: string): Promise<Credential> {
  const tenantId = cluster.identity;
  const key = await (keyId === ROOT_KEY_ID ? rootKey(runtime.secret) : userKey(runtime.secret, tenantId, keyId));
  const { payload } = await jwtVerify<Claims>(token, key, {
    algorithms: [USER_ALGORITHM],
    issuer: TOKEN_ISSUER,
    audience: tenantId,
    requiredClaims: ["sub", "groups", "jti", "exp"],
  });
  const { sub, groups, jti, exp } = payload;
  return {
    user: { username: sub, groups: [...new Set([...groups, AUTHENTICATED])], extra: credentialId(jti) },
    audiences: [API_AUDIENCE],
    expiresAt: exp * 1000,
    signed: { keyId, id: jti },
  };
}
