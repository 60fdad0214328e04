import { Client } from "../../client/index.ts";
import { type Context, KubeconfigError, loadContext, optionsFor } from "../../client/node/index.ts";
import { contextsAt } from "../../client/node/kubeconfig.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { messageOf } from "../../machinery/text.ts";
import { CONTEXT_FLAGS, onlyArgument, secondsOf } from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { Probe } from "../doctor/probe.ts";
import { adviseOnAccess, Problem, SEE_LOGS } from "../doctor/problem.ts";
import { checkReachable, checkServer } from "../doctor/server.ts";
import { administratorToken, tenantUrl } from "../tenancy/root.ts";
import { contextBySecret, SECRET_FLAGS, SECRET_USAGE, secretOf } from "../tenancy/secret.ts";

export const usage = `Checks a deployment from outside, and says what to fix. It writes one ConfigMap, and deletes it.

Usage: edgeplane doctor URL [FLAGS]

URL is a tenant's, or the server's for the tenant root. The credential is the kubeconfig's for that URL, or else is made
from the server's secret.

  --kubeconfig FILE      Default: KUBECONFIG, then ~/.kube/config
  --context NAME         Use this context's credential, whatever its URL
${SECRET_USAGE}
  --timeout DURATION     How long to wait for each answer (default 10s)`;

const FLAGS = { ...CONTEXT_FLAGS, ...SECRET_FLAGS, timeout: { type: "string", default: "10s" } } as const;
const TOKEN_SECONDS = 3600;
const MAX_TIMEOUT_SECONDS = 300;

type Flags = ReturnType<typeof parseFlags<typeof FLAGS>>["values"];

function tenantIn(url: string): string | undefined {
  return /\/clusters\/([^/]+)$/.exec(url)?.[1];
}

/** A credential goes only to the URL that the kubeconfig has it for, unless it is asked for by name. */
function knownContext(url: string, { kubeconfig, context }: Flags): Context | undefined {
  const servers = tenantIn(url) ? [url] : [url, tenantUrl(url, ROOT_TENANT)];
  if (context) {
    const named = loadContext({ kubeconfig, context });
    const server = tenantIn(url) ? url : tenantUrl(url, tenantIn(named.cluster.server) ?? ROOT_TENANT);
    return { ...named, cluster: { ...named.cluster, server } };
  }
  try {
    const [name] = servers.flatMap((server) => contextsAt(server, { kubeconfig }));
    return name ? loadContext({ kubeconfig, context: name }) : undefined;
  } catch (error) {
    if (kubeconfig || !(error instanceof KubeconfigError)) throw error;
    return undefined;
  }
}

async function bySecret(url: string, flags: Flags): Promise<Context> {
  const secret = secretOf(flags);
  if (!secret)
    throw new Problem("no credential is at hand", "pass --kubeconfig with a context for this URL, or --secret-file");
  const root = await contextBySecret(url, secret, flags, TOKEN_SECONDS);
  const name = tenantIn(url) ?? ROOT_TENANT;
  if (name === ROOT_TENANT) return root;
  const token = await administratorToken(root, name, TOKEN_SECONDS).catch(adviseOnAccess);
  return { name, cluster: { ...root.cluster, server: url }, user: { token } };
}

function impatientClient(context: Context): Client {
  return new Client({ ...optionsFor(context), retries: 0 });
}

/** Prints the outcome, and returns whether the check passed. */
async function report(name: string, check: () => Promise<string>): Promise<boolean> {
  try {
    console.log(`ok    ${name}: ${await check()}`);
    return true;
  } catch (error) {
    console.log(
      `FAIL  ${name}: ${messageOf(error)
        .replace(/[\s\p{Cc}]+/gu, " ")
        .slice(0, 300)}`,
    );
    console.log(`      fix: ${error instanceof Problem ? error.fix : SEE_LOGS}`);
    return false;
  }
}

async function exercise(probe: Probe): Promise<boolean> {
  const interrupted = (): void => void probe.cleanUp().finally(() => process.exit(1));
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, interrupted);
  const outcomes = [await report("write", () => probe.write())];
  if (outcomes[0]) {
    outcomes.push(await report("HTTP watch", () => probe.watchOverHttp()));
    outcomes.push(await report("WebSocket watch", () => probe.watchOverSocket()));
  }
  if (probe.mayExist) outcomes.push(await report("clean-up", () => probe.cleanUp()));
  return outcomes.every(Boolean);
}

export async function run(args: string[]): Promise<number> {
  const { values: flags, positionals } = parseFlags(args, FLAGS);
  const url = onlyArgument("the URL", positionals).replace(/\/$/, "");
  if (!url.startsWith("https://") || !URL.canParse(url)) throw new UsageError("the URL must start with https://");
  const seconds = secondsOf("timeout", flags.timeout);
  if (!seconds || seconds > MAX_TIMEOUT_SECONDS) throw new UsageError("--timeout must be between 1s and 5m");

  const known = knownContext(url, flags);
  const ca = flags["certificate-authority"];
  const cluster = { ...known?.cluster, ...(ca && { "certificate-authority": ca, "certificate-authority-data": "" }) };
  const server = impatientClient({ name: "", user: {}, cluster: { ...cluster, server: new URL(url).origin } });
  let probe: Probe | undefined;
  async function authenticate(): Promise<string> {
    const context = known ? { ...known, cluster: { ...known.cluster, ...cluster } } : await bySecret(url, flags);
    probe = new Probe(impatientClient(context), seconds);
    return probe.authenticate();
  }

  const isHealthy =
    (await report("reachable", () => checkReachable(server, AbortSignal.timeout(seconds * 1000)))) &&
    (await report("server", () => checkServer(server, AbortSignal.timeout(seconds * 1000)))) &&
    (await report("authentication", authenticate)) &&
    probe !== undefined &&
    (await exercise(probe));
  return isHealthy ? 0 : 1;
}
