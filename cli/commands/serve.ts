import { readText } from "../../client/node/text-file.ts";
import { messageOf } from "../../machinery/text.ts";
import { assertNoArguments } from "../arguments.ts";
import { parseFlags } from "../command.ts";
import { type Server, startServer } from "../serve/server.ts";
import type { ServerOptions } from "../serve/settings.ts";
import { SIGN_IN_MINUTES } from "../serve/sign-in-link.ts";

export const usage = `Runs the API server on this machine, and writes DIR/kubeconfig once it is ready.

Usage: edgeplane serve [FLAGS]

  --data-dir DIR               Where all state is kept (default .edgeplane)
  --secure-port PORT           The https port; 0 picks a free one (default 6443)
  --bind-address IP            The address to listen on (default 127.0.0.1)
  --external-hostname NAME     The name by which clients reach this server
  --tls-cert-file FILE         A certificate chain in PEM (default: one signed by DIR's own CA)
  --tls-private-key-file FILE  Its key. Both are read again when they change, and on SIGHUP
  --http-port PORT             Also serve plain HTTP, for a reverse proxy that ends TLS
  --http-bind-address IP       The address for that (default 127.0.0.1)
  --service [TENANT/]NAMESPACE/NAME[:PORT]=URL
                               Where a webhook's or APIService's service is; may be repeated.
                               TENANT is "default" unless given; "*" is every tenant, for webhooks alone.
                               In place of URL, a .js file is run as a Worker behind a service binding
  --allow-private-addresses    Let tenants' URLs lead to loopback and private addresses
  --deny-private-addresses     Do not (the default, unless serving on loopback with no --http-port)
  --request-log                Print one line of JSON for each request
  --worker FILE                Your own bundle, built on edgeplane/server
  --options-file FILE          Further options as JSON, like EDGEPLANE_OPTIONS on Cloudflare

To run one instance of a cluster, set EDGEPLANE_SECRET, AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY:

  --bucket s3://BUCKET/PREFIX  Where the cluster keeps its data; DIR is then only a cache
  --cluster-address HOST:PORT  Where this instance listens for the others, on a private network
  --cluster-advertise HOST:PORT
                               Where they reach it, if that differs, as in a container`;

const FLAGS = {
  "data-dir": { type: "string" },
  "secure-port": { type: "string" },
  "bind-address": { type: "string" },
  "http-port": { type: "string" },
  "http-bind-address": { type: "string" },
  bucket: { type: "string" },
  "cluster-address": { type: "string" },
  "cluster-advertise": { type: "string" },
  "external-hostname": { type: "string" },
  "tls-cert-file": { type: "string" },
  "tls-private-key-file": { type: "string" },
  service: { type: "string", multiple: true },
  "allow-private-addresses": { type: "boolean" },
  "deny-private-addresses": { type: "boolean" },
  "request-log": { type: "boolean" },
  worker: { type: "string" },
  "options-file": { type: "string" },
} as const;

const SERVICE = /^(?:(?<tenant>[^/=]+)\/)?(?<namespace>[^/=]+)\/(?<name>[^/:=]+)(?::(?<port>\d+))?=(?<url>.+)$/;
const WORKER_FILE = /^(?!\w+:\/\/).+\.m?js$/;
const PARENT_CHECK_MS = 100;

type WorkerOptions = NonNullable<ServerOptions["options"]>;

export async function run(args: string[]): Promise<void> {
  const stopRequested = whenAskedToStop();
  let reload = (): void => {};
  process.on("SIGHUP", () => reload());
  // The server outlives its terminal, where every write then fails.
  process.stderr.on("error", () => {});
  const server = await startServer(...readFlags(args));
  reload = server.reload;
  await announce(server);
  await Promise.race([stopRequested, server.failed]).finally(server.stop);
}

function readFlags(args: string[]): [ServerOptions, faults: string[]] {
  const { values: flags, positionals } = parseFlags(args, FLAGS);
  assertNoArguments(positionals);

  const faults: string[] = [];
  const options = flags["options-file"] ? readOptionsFile(flags["options-file"], faults) : {};
  if (flags["request-log"]) options.requestLog = true;
  if (flags["allow-private-addresses"]) options.allowPrivateAddresses = true;
  if (flags["deny-private-addresses"]) options.allowPrivateAddresses = false;
  const boundWorkers: Record<string, string> = {};
  for (const [index, flag] of (flags.service ?? []).entries()) {
    const { tenant, namespace, name, port, url = "" } = SERVICE.exec(flag)?.groups ?? {};
    const binding = WORKER_FILE.test(url) ? `SERVICE_${index}` : undefined;
    if (binding) boundWorkers[binding] = url;
    const route = { tenant, port: toPort(port), ...(binding ? { binding } : { url }) };
    if (!namespace || !name) faults.push(`--service ${flag}: expected [TENANT/]NAMESPACE/NAME[:PORT]=URL`);
    else options.services = [...(options.services ?? []), { ...route, namespace, name }];
  }
  const server = {
    dataDir: flags["data-dir"],
    port: toPort(flags["secure-port"]),
    bindAddress: flags["bind-address"],
    httpPort: toPort(flags["http-port"]),
    httpBindAddress: flags["http-bind-address"],
    bucket: flags.bucket,
    clusterAddress: flags["cluster-address"],
    clusterAdvertise: flags["cluster-advertise"],
    externalHostname: flags["external-hostname"],
    tlsCertFile: flags["tls-cert-file"],
    tlsPrivateKeyFile: flags["tls-private-key-file"],
    worker: flags.worker,
    boundWorkers,
    options,
  };
  return [server, faults];
}

function toPort(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  return /^\d+$/.test(text) ? Number(text) : Number.NaN;
}

function readOptionsFile(file: string, faults: string[]): WorkerOptions {
  try {
    return { ...JSON.parse(readText(file)) };
  } catch (error) {
    faults.push(`--options-file: ${messageOf(error)}`);
    return {};
  }
}

function whenAskedToStop(): Promise<unknown> {
  return new Promise((resolve) => {
    // `on`, not `once`: npm passes on a signal that the whole process group has already had.
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, resolve);
    if (process.env.npm_lifecycle_event !== "start") return;
    // A killed npm passes nothing on, and would leave a server that nobody has the id of.
    const npm = process.ppid;
    setInterval(() => process.ppid !== npm && resolve(undefined), PARENT_CHECK_MS).unref();
  });
}

async function announce({ url, httpUrl, kubeconfig, signInLink }: Server): Promise<void> {
  console.error(`edgeplane is serving at ${url}${httpUrl ? `, and for a reverse proxy at ${httpUrl}` : ""}

  export KUBECONFIG=${kubeconfig}

kubectl then acts in the tenant "default". With --context root it acts in "root", where tenants are managed.
The console is at ${url}/console/. This link signs in to root, once, within ${SIGN_IN_MINUTES} minutes:

  ${await signInLink()}
`);
}
