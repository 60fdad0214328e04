import type { JWTPayload, JWTVerifyOptions } from "jose";
import { JOSEError, JWKSMultipleMatchingKeys, JWKSNoMatchingKey, JWSSignatureVerificationFailed } from "jose/errors";
import { jwtVerify } from "jose/jwt/verify";
import { ISSUER_ALGORITHMS, type Issuer } from "../../../apis/tenancy/issuers.ts";
import type { Call } from "../../contracts/call.ts";
import { API_AUDIENCE, type Credential, TokenRefused } from "../tokens/credential.ts";
import { userOfClaims } from "./claims.ts";
import type { IssuerKeyCache, IssuerKeys } from "./key-cache.ts";

/** For `nbf`. Expiry is judged to the second. */
const CLOCK_SKEW_SECONDS = 60;

/** Nothing, if none of the keys signed the token. */
async function signedClaims(
  token: string,
  keys: IssuerKeys,
  options: JWTVerifyOptions,
): Promise<JWTPayload | undefined> {
  try {
    return (await jwtVerify(token, keys.resolve, options)).payload;
  } catch (error) {
    if (error instanceof JWKSNoMatchingKey || error instanceof JWSSignatureVerificationFailed) return undefined;
    // A key that is malformed or too short is refused with the platform's own errors.
    if (!(error instanceof JWKSMultipleMatchingKeys))
      throw error instanceof JOSEError ? error : new TokenRefused(`oidc: ${(error as Error).message}`);
    for await (const key of error) {
      const claims = await signedClaims(token, { ...keys, resolve: () => key }, options);
      if (claims) return claims;
    }
    return undefined;
  }
}

export async function verifyOidcToken(
  issuerKeys: IssuerKeyCache,
  call: Call,
  issuer: Issuer,
  token: string,
): Promise<Credential> {
  const options = {
    issuer: issuer.url,
    audience: issuer.audiences,
    algorithms: issuer.algorithms ?? ISSUER_ALGORITHMS,
    requiredClaims: ["exp"],
    currentDate: new Date(call.now()),
    clockTolerance: CLOCK_SKEW_SECONDS,
  };
  let keys = await issuerKeys.get(call, issuer);
  let claims = await signedClaims(token, keys, options);
  if (!claims) {
    keys = await issuerKeys.get(call, issuer, keys);
    claims = await signedClaims(token, keys, options);
  }
  if (!claims) throw new TokenRefused("oidc: none of the issuer's keys signed the token");
  return {
    user: userOfClaims(issuer, claims),
    audiences: [API_AUDIENCE],
    expiresAt: Number(claims.exp) * 1000,
    trust: { issuer, until: keys.freshUntil },
  };
}
