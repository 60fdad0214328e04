import { SignJWT } from "jose/jwt/sign";
import { jwtVerify } from "jose/jwt/verify";
import { TOKEN_ISSUER } from "../../../machinery/root-token.ts";
import type { Call } from "../../contracts/call.ts";
import { API_AUDIENCE, AUTHENTICATED, type Credential, credentialId, type OwnClaims, signedOf } from "./credential.ts";
import { currentKey, type KeyName, type SigningKeys } from "./signing-keys.ts";
import { trustClaim } from "./trust.ts";

export const USER_ALGORITHM = "HS256";

export type Issued = { readonly token: string; readonly id: string; readonly expiresAt: number };
type Claims = OwnClaims & { sub: string; groups: string[] };

/** One of edgeplane's own tokens: it names a user and groups, for one tenant. */
export async function signUserToken(
  keys: SigningKeys,
  { cluster, now, credential }: Pick<Call, "cluster" | "now"> & { readonly credential: Credential },
  { username, groups }: { username: string; groups: string[] },
  seconds: number,
): Promise<Issued> {
  const key = currentKey(cluster);
  const iat = Math.floor(now() / 1000);
  const claims: Claims = { sub: username, groups, jti: crypto.randomUUID(), iat, exp: iat + seconds };
  const token = await new SignJWT({
    iss: TOKEN_ISSUER,
    aud: cluster.identity,
    ...claims,
    ...trustClaim(cluster.trust, credential),
  })
    .setProtectedHeader({ alg: USER_ALGORITHM, kid: key.keyId })
    .sign(await keys.userKey(cluster, key));
  return { token, id: claims.jti, expiresAt: claims.exp * 1000 };
}

export async function verifyUserToken(
  keys: SigningKeys,
  { cluster, now }: Call,
  token: string,
  key: KeyName,
): Promise<Credential> {
  const { payload } = await jwtVerify<Claims>(token, await keys.userKey(cluster, key), {
    algorithms: [USER_ALGORITHM],
    currentDate: new Date(now()),
    issuer: TOKEN_ISSUER,
    audience: cluster.identity,
    requiredClaims: ["sub", "groups", "jti", "exp"],
  });
  const { sub, groups, jti, exp } = payload;
  return {
    user: { username: sub, groups: [...new Set([...groups, AUTHENTICATED])], extra: credentialId(jti) },
    audiences: [API_AUDIENCE],
    expiresAt: exp * 1000,
    signed: signedOf(key, payload),
  };
}
