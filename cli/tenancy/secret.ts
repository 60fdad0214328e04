import type { Context } from "../../client/node/index.ts";
import { readText } from "../../client/node/text-file.ts";
import { ROOT_TENANT, signRootToken } from "../../machinery/root-token.ts";
import { tenantUrl } from "./root.ts";

export const SECRET_FLAGS = { "secret-file": { type: "string" }, "certificate-authority": { type: "string" } } as const;

export const SECRET_USAGE = `  --secret-file FILE     Holds the server's secret, instead of EDGEPLANE_SECRET
  --certificate-authority FILE
                         The CA to trust (default: the public ones)`;

export type SecretFlags = { "secret-file"?: string; "certificate-authority"?: string };

export function secretOf({ "secret-file": file }: SecretFlags): string | undefined {
  return file ? readText(file).trim() : process.env.EDGEPLANE_SECRET;
}

/** The administrator of `root`. The secret stays here: only a token signed with it travels. */
export async function contextBySecret(
  server: string,
  secret: string,
  flags: SecretFlags,
  seconds: number,
): Promise<Context & { token: string }> {
  const token = await signRootToken(secret, Date.now(), seconds);
  const cluster = { server: tenantUrl(server, ROOT_TENANT), "certificate-authority": flags["certificate-authority"] };
  return { name: ROOT_TENANT, cluster, user: { token }, token };
}
