import { SignJWT } from "jose/jwt/sign";
import { deriveKeyBytes } from "./derived-keys.ts";

export const ROOT_TENANT = "root";
export const ROOT_KEY_ID = "root-secret";
export const TOKEN_ISSUER = "edgeplane";
export const TEN_YEARS_SECONDS = 10 * 365 * 86_400;

export function rootKey(secret: string): Promise<Uint8Array<ArrayBuffer>> {
  return deriveKeyBytes(secret, "root token");
}

/** The first credential: whoever knows the server's secret administers `root`. `now` is in milliseconds. */
export async function signRootToken(secret: string, now: number, seconds = TEN_YEARS_SECONDS): Promise<string> {
  const issuedAt = Math.floor(now / 1000);
  return new SignJWT({ groups: ["system:masters"] })
    .setProtectedHeader({ alg: "HS256", kid: ROOT_KEY_ID })
    .setIssuer(TOKEN_ISSUER)
    .setAudience(ROOT_TENANT)
    .setSubject("admin")
    .setJti(crypto.randomUUID())
    .setIssuedAt(issuedAt)
    .setExpirationTime(issuedAt + seconds)
    .sign(await rootKey(secret));
}
