import { Client } from "../../client/index.ts";
import { type Context, KubeconfigError, loadContext, optionsFor } from "../../client/node/index.ts";
import { contextsAt } from "../../client/node/kubeconfig.ts";
import { CLUSTER_STATUS_PATH, type ClusterStatus } from "../../machinery/cluster-status.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { messageOf } from "../../machinery/text.ts";
import { CONTEXT_FLAGS, onlyArgument, secondsOf } from "../arguments.ts";
import { Bucket } from "../cluster/bucket.ts";
import { locateBucket } from "../cluster/location.ts";
import { clusterStatus } from "../cluster/status.ts";
import { parseFlags, UsageError } from "../command.ts";
import { judgeBucket, judgeInstances } from "../doctor/cluster.ts";
import { Probe } from "../doctor/probe.ts";
import { adviseOnAccess, Problem, SEE_LOGS } from "../doctor/problem.ts";
import { checkReachable, checkServer } from "../doctor/server.ts";
import { administratorToken, tenantUrl } from "../tenancy/root.ts";
import { contextBySecret, SECRET_FLAGS, SECRET_USAGE, secretOf } from "../tenancy/secret.ts";

export const usage = `Checks a deployment from outside, and says what to fix. It writes one ConfigMap, and deletes it.

Usage: edgeplane doctor URL [FLAGS]
       edgeplane doctor --bucket s3://BUCKET/PREFIX

URL is a tenant's, or the server's for the tenant root. The credential is the kubeconfig's for that URL, or else is made
from the server's secret. For a cluster, it also checks the bucket and the instances if it has a credential for root.

  --kubeconfig FILE      Default: KUBECONFIG, then ~/.kube/config
  --context NAME         Use this context's credential, whatever its URL
${SECRET_USAGE}
  --bucket s3://BUCKET/PREFIX
                         Check the bucket from this machine, with the variables that "serve" takes
  --timeout DURATION     How long to wait for each answer (default 10s)`;

const FLAGS = {
  ...CONTEXT_FLAGS,
  ...SECRET_FLAGS,
  bucket: { type: "string" },
  timeout: { type: "string", default: "10s" },
} as const;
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

function withAuthority(context: Context, { "certificate-authority": ca }: Flags): Context {
  const chosen = ca && { "certificate-authority": ca, "certificate-authority-data": "" };
  return { ...context, cluster: { ...context.cluster, ...chosen } };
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
    outcomes.push(await report("504 answer", () => probe.readTimeout()));
  }
  if (probe.mayExist) outcomes.push(await report("clean-up", () => probe.cleanUp()));
  return outcomes.every(Boolean);
}

async function reportCluster(status: ClusterStatus): Promise<boolean> {
  return (
    (await report("bucket", async () => judgeBucket(status))) && report("instances", async () => judgeInstances(status))
  );
}

/** Checks nothing if the server is no cluster, or no credential for `root` is at hand. */
async function checkClusterOf(url: string, flags: Flags, seconds: number): Promise<boolean> {
  const rootUrl = tenantUrl(url, ROOT_TENANT);
  const known = knownContext(rootUrl, { ...flags, context: url === rootUrl ? flags.context : undefined });
  const root = known ? withAuthority(known, flags) : secretOf(flags) && (await bySecret(rootUrl, flags));
  if (!root) return true;
  const signal = AbortSignal.timeout(seconds * 1000);
  return impatientClient(root)
    .request<ClusterStatus>(CLUSTER_STATUS_PATH, { signal })
    .then(reportCluster, (error: unknown) =>
      [401, 403, 404].includes((error as { code: number }).code) ? true : report("bucket", () => Promise.reject(error)),
    );
}

export async function run(args: string[]): Promise<number> {
  const { values: flags, positionals } = parseFlags(args, FLAGS);
  if (flags.bucket) {
    const isSound = await reportCluster(await clusterStatus(new Bucket(locateBucket(flags.bucket, process.env))));
    if (!isSound || positionals.length === 0) return isSound ? 0 : 1;
  }
  const url = onlyArgument("the URL", positionals).replace(/\/$/, "");
  if (!url.startsWith("https://") || !URL.canParse(url)) throw new UsageError("the URL must start with https://");
  const seconds = secondsOf("timeout", flags.timeout);
  if (!seconds || seconds > MAX_TIMEOUT_SECONDS) throw new UsageError("--timeout must be between 1s and 5m");

  const known = knownContext(url, flags);
  const cluster = { ...known?.cluster, server: new URL(url).origin };
  const server = impatientClient(withAuthority({ name: "", user: {}, cluster }, flags));
  let probe: Probe | undefined;
  async function authenticate(): Promise<string> {
    const context = known ? withAuthority(known, flags) : await bySecret(url, flags);
    probe = new Probe(impatientClient(context), seconds);
    return probe.authenticate();
  }

  const isHealthy =
    (await report("reachable", () => checkReachable(server, AbortSignal.timeout(seconds * 1000)))) &&
    (await report("server", () => checkServer(server, AbortSignal.timeout(seconds * 1000)))) &&
    (await report("authentication", authenticate)) &&
    probe !== undefined &&
    (await exercise(probe)) &&
    (flags.bucket !== undefined || (await checkClusterOf(url, flags, seconds)));
  return isHealthy ? 0 : 1;
}
