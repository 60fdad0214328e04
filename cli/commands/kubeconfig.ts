import type { Context } from "../../client/node/index.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { assertNoArguments, COMMON_FLAGS, CONTEXT_USAGE } from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { DELIVERY_FLAGS, DELIVERY_USAGE, deliveryOf } from "../tenancy/kubeconfigs.ts";
import { administratorAccess, clientOf, rootContext } from "../tenancy/root.ts";
import { contextBySecret, SECRET_FLAGS, SECRET_USAGE, type SecretFlags, secretOf } from "../tenancy/secret.ts";

export const usage = `Prints a kubeconfig for a tenant's administrator, with a new token.

Usage: edgeplane kubeconfig TENANT [FLAGS]
       EDGEPLANE_SECRET=... edgeplane kubeconfig [TENANT] --server URL [FLAGS]

The second form needs no kubeconfig, so it makes the first one. Its default tenant is root.

  --server URL           The server, such as https://edgeplane.example.workers.dev
${SECRET_USAGE}
${DELIVERY_USAGE}
${CONTEXT_USAGE}`;

const FLAGS = {
  ...COMMON_FLAGS,
  ...DELIVERY_FLAGS,
  server: { type: "string" },
  ...SECRET_FLAGS,
} as const;

async function rootBySecret(server: string, files: SecretFlags, seconds: number): Promise<Context & { token: string }> {
  if (!server.startsWith("https://") || !URL.canParse(server)) throw new UsageError("--server must be an https URL");
  const secret = secretOf(files);
  if (!secret) throw new UsageError("--server needs the server's secret, in EDGEPLANE_SECRET or --secret-file");
  const root = await contextBySecret(server, secret, files, seconds);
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
  deliver(await administratorAccess(root, name, seconds));
}
