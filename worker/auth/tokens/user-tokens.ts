import { SignJWT } from "jose/jwt/sign";
import { jwtVerify } from "jose/jwt/verify";
import { TOKEN_ISSUER } from "../../../machinery/root-token.ts";
import type { Call } from "../../contracts/call.ts";
import { API_AUDIENCE, AUTHENTICATED, type Credential, credentialId } from "./credential.ts";
import { keyringOf } from "./keyring.ts";
import type { SigningKeys } from "./signing-keys.ts";

export const USER_ALGORITHM = "HS256";

export type Issued = { readonly token: string; readonly id: string; readonly expiresAt: number };
type Claims = { sub: string; groups: string[]; jti: string; exp: number };

/** One of edgeplane's own tokens: it names a user and groups, for one tenant. */
export async function signUserToken(
  keys: SigningKeys,
  { cluster, now }: Pick<Call, "cluster" | "now">,
  { username, groups }: { username: string; groups: string[] },
  seconds: number,
): Promise<Issued> {
  const tenantId = cluster.identity;
  const kid = keyringOf(cluster).current;
  const iat = Math.floor(now() / 1000);
  const claims: Claims = { sub: username, groups, jti: crypto.randomUUID(), exp: iat + seconds };
  const token = await new SignJWT({ iss: TOKEN_ISSUER, aud: tenantId, iat, ...claims })
    .setProtectedHeader({ alg: USER_ALGORITHM, kid })
    .sign(await keys.userKey(tenantId, kid));
  return { token, id: claims.jti, expiresAt: claims.exp * 1000 };
}

export async function verifyUserToken(
  keys: SigningKeys,
  { cluster, now }: Call,
  token: string,
  keyId: string,
): Promise<Credential> {
  const tenantId = cluster.identity;
  const key = await keys.userKey(tenantId, keyId);
  const { payload } = await jwtVerify<Claims>(token, key, {
    algorithms: [USER_ALGORITHM],
    currentDate: new Date(now()),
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
