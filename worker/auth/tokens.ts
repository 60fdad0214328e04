import { SignJWT } from "jose/jwt/sign";
import { jwtVerify } from "jose/jwt/verify";
import { deriveKeyBytes } from "../../machinery/derived-keys.ts";
import type { User } from "../../machinery/object.ts";
import { ROOT_TENANT, rootKey, TOKEN_ISSUER } from "../../machinery/root-token.ts";
import { unauthorized } from "../../machinery/status.ts";
import type { Call } from "../call.ts";

function keyOf(secret: string, tenantId: string): Promise<Uint8Array> {
  return tenantId === ROOT_TENANT ? rootKey(secret) : deriveKeyBytes(secret, `tokens ${tenantId}`);
}

export async function signAdminToken(secret: string, tenantId: string, expiresAt: number): Promise<string> {
  return new SignJWT({ groups: ["system:masters"] })
    .setProtectedHeader({ alg: "HS256" })
    .setIssuer(TOKEN_ISSUER)
    .setAudience(tenantId)
    .setSubject("admin")
    .setExpirationTime(new Date(expiresAt))
    .sign(await keyOf(secret, tenantId));
}

export async function verifyToken(
  { runtime, cluster }: Call,
  token: string,
): Promise<{ user: User; expiresAt: number }> {
  const { id } = cluster.address;
  const options = { algorithms: ["HS256"], issuer: TOKEN_ISSUER, audience: id };
  const { payload } = await jwtVerify<{ groups: string[] }>(token, await keyOf(runtime.secret, id), options).catch(
    () => {
      throw unauthorized();
    },
  );
  return {
    user: { username: payload.sub ?? "", groups: [...payload.groups, "system:authenticated"] },
    expiresAt: (payload.exp ?? 0) * 1000,
  };
}
