import { readFileSync } from "node:fs";
import type { Context } from "../../client/node/index.ts";
import { ROOT_TENANT, signRootToken } from "../../machinery/root-token.ts";
import { parseFlags, UsageError } from "../command.ts";
import { assertNoArguments, CONNECTION_FLAGS, CONNECTION_USAGE } from "../tenancy/arguments.ts";
import { DELIVERY_FLAGS, DELIVERY_USAGE, deliveryOf } from "../tenancy/kubeconfigs.ts";
import { administratorToken, clientOf, rootContext, tenantUrl } from "../tenancy/root.ts";

export const usage = `Prints a kubeconfig for a tenant's administrator, with a new token.

Usage: edgeplane kubeconfig TENANT [FLAGS]
       EDGEPLANE_SECRET=... edgeplane kubeconfig [TENANT] --server URL [FLAGS]

The second form needs no kubeconfig, so it makes the first one. Its default tenant is root.

  --server URL           The server, such as https://edgeplane.example.workers.dev
  --secret-file FILE     Holds the server's secret, instead of EDGEPLANE_SECRET
  --certificate-authority FILE
                         With --server: the CA to trust (default: the public ones)
${DELIVERY_USAGE}
${CONNECTION_USAGE}`;

const FLAGS = {
  ...CONNECTION_FLAGS,
  ...DELIVERY_FLAGS,
  server: { type: "string" },
  "secret-file": { type: "string" },
  "certificate-authority": { type: "string" },
} as const;

type Files = { "secret-file"?: string; "certificate-authority"?: string };

/** The secret stays here: only a token signed with it travels. */
async function rootBySecret(server: string, files: Files, seconds: number): Promise<Context & { token: string }> {
  if (!server.startsWith("https://") || !URL.canParse(server)) throw new UsageError("--server must be an https URL");
  const secret = files["secret-file"]
    ? readFileSync(files["secret-file"], "utf8").trim()
    : process.env.EDGEPLANE_SECRET;
  if (!secret) throw new UsageError("--server needs the server's secret, in EDGEPLANE_SECRET or --secret-file");
  const token = await signRootToken(secret, Date.now(), seconds);
  const cluster = { server: tenantUrl(server, ROOT_TENANT), "certificate-authority": files["certificate-authority"] };
  const root = { name: ROOT_TENANT, cluster, user: { token }, token };
  // A wrong URL or secret shows now, not at the kubeconfig's first use.
  await clientOf(root).request("/api");
  return root;
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS);
  const [name = ROOT_TENANT, ...rest] = positionals;
  assertNoArguments(rest);
  const { seconds, deliver } = deliveryOf(flags);
  const bySecret = flags.server ? await rootBySecret(flags.server, flags, seconds) : undefined;
  if (name === ROOT_TENANT) {
    if (!bySecret) throw new UsageError("name a tenant; root's own kubeconfig needs --server and the server's secret");
    return deliver(bySecret);
  }
  const root = bySecret ?? rootContext(flags);
  const cluster = { ...root.cluster, server: tenantUrl(root.cluster.server, name) };
  deliver({ name, cluster, token: await administratorToken(root, name, seconds) });
}
