import { join } from "node:path";
import type { OptionsInput } from "../../apis/config/options.ts";
import { PROXIED_HEADER } from "../../machinery/proxy.ts";
import type { KeyPair } from "./x509.ts";

/** The same as in wrangler.toml. */
const COMPATIBILITY_DATE = "2026-12-11";

/** Every store's file name derives from this: it is part of the stored format. */
export const STORE_KEY = "edgeplane-store";

/** A SIGTERM to the process group reaches workerd too. It must go on serving until the launcher has ended the watches. */
const SHUTDOWN_DELAY_MS = 10_000;

/** With most other flags, workerd cannot use the code that it comes with compiled, and says so at each start. */
const V8_FLAGS = [
  // On a busy machine, the one serving thread waits longer for helper threads than it takes to collect alone.
  "--single-threaded-gc",
  // By default, the pages of a few large lists leave 100 MB of garbage before any is collected.
  "--max-semi-space-size=4",
];

/** Eight times what the server keeps to. Under a higher limit, V8 lets the heap grow to four times what is in use. */
const HEAP_MIB = 1000;

/** Half of it is for requests under way on a store that is handed over. It fits Kubernetes' 30 seconds for a pod to stop. */
const STOP_TIMEOUT_MS = 20_000;

/** The bucket and the keys come in the environment. */
export interface ClusterConfig {
  readonly address: string;
  readonly advertise: string;
  readonly timeDivisor: number;
}

interface WorkerdConfig {
  /** An absolute path: workerd's import path is the root. */
  readonly worker: string;
  /** The operator's own Workers. Each has the binding EDGEPLANE back to the server. */
  readonly boundWorkers?: readonly (readonly [binding: string, file: string])[];
  readonly maxHeapMiB?: number;
  readonly storesDir: string;
  readonly assetsDir: string;
  /** Where `edgeplane secret rotate` leaves secrets for the running worker. */
  readonly secretsDir?: string;
  readonly sockets: PrivateSockets;
  readonly serving: KeyPair;
  readonly options: OptionsInput & { readonly allowPrivateAddresses: boolean };
  readonly hasHttp?: boolean;
  readonly cluster?: ClusterConfig;
}

/** Unix sockets between the launcher and workerd. */
export type PrivateSockets = Readonly<Record<"api" | "control" | "carrier" | "launcher", string>>;

export function privateSockets(runDir: string): PrivateSockets {
  const at = (name: string): string => join(runDir, name);
  return { api: at("api"), control: at("control"), carrier: at("carrier"), launcher: at("launcher") };
}

/** In Cap'n Proto's text format. The addresses of the sockets `https` and `http` come on the command line. */
export function renderConfig(config: WorkerdConfig): string {
  const { worker, storesDir, assetsDir, secretsDir, sockets, serving, options, hasHttp, cluster } = config;
  const quote = JSON.stringify;
  const heapFlags = [`--max-old-space-size=${config.maxHeapMiB ?? HEAP_MIB}`];
  // Unix sockets count as private addresses, but a URL cannot name one.
  const reachable = options.allowPrivateAddresses ? ["public", "private"] : ["public"];
  const membership =
    cluster &&
    `address = ${quote(cluster.address)}, advertise = ${quote(cluster.advertise)},
    stopTimeoutMs = ${STOP_TIMEOUT_MS}, unsafeTimeDivisor = ${cluster.timeDivisor}`;
  const launcher = `(name = "launcher", external = (address = ${quote(`unix:${sockets.launcher}`)}, http = ())),`;
  const bound = config.boundWorkers ?? [];
  const boundServices = bound.map(
    ([name, file]) => `(name = ${quote(name)}, worker = (
      modules = [(name = "worker.js", esModule = embed ${quote(file)})],
      compatibilityDate = "${COMPATIBILITY_DATE}",
      bindings = [(name = "EDGEPLANE", service = "edgeplane")],
    )),`,
  );
  // Only this socket says that a request came through the proxy: the other drops the header.
  const http = `(name = "http", service = "edgeplane", http = (
      forwardedProtoHeader = "X-Forwarded-Proto", injectRequestHeaders = [(name = "${PROXIED_HEADER}", value = "true")],
    )),`;
  return `using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  v8Flags = ${quote([...V8_FLAGS, ...heapFlags])},
  shutdownDelayMs = ${SHUTDOWN_DELAY_MS},
  ${membership ? `cluster = (${membership}),` : ""}
  services = [
    (name = "edgeplane", worker = (
      modules = [(name = "worker.js", esModule = embed ${quote(worker)})],
      compatibilityDate = "${COMPATIBILITY_DATE}",
      durableObjectNamespaces = [(className = "Store", uniqueKey = "${STORE_KEY}", enableSql = true)],
      durableObjectStorage = (localDisk = "stores"),
      bindings = [
        (name = "STORE", durableObjectNamespace = "Store"),
        (name = "ASSETS", service = "assets"),
        (name = "CARRIER", service = "carrier"),
        ${cluster ? '(name = "LAUNCHER", service = "launcher"),' : ""}
        ${bound.map(([name]) => `(name = ${quote(name)}, service = ${quote(name)}),`).join(" ")}
        (name = "EDGEPLANE_SECRET", fromEnvironment = "EDGEPLANE_SECRET"),
        (name = "EDGEPLANE_NEXT_SECRET", fromEnvironment = "EDGEPLANE_NEXT_SECRET"),
        ${secretsDir ? '(name = "SECRET_FILES", service = "secrets"),' : ""}
        (name = "EDGEPLANE_OPTIONS", json = ${quote(quote(options))}),
      ],
    )),
    ${boundServices.join("\n")}
    (name = "stores", disk = (path = ${quote(storesDir)}, writable = true)),
    (name = "assets", disk = (path = ${quote(assetsDir)})),
    ${secretsDir ? `(name = "secrets", disk = (path = ${quote(secretsDir)})),` : ""}
    (name = "carrier", external = (address = ${quote(`unix:${sockets.carrier}`)}, http = ())),
    ${cluster ? launcher : ""}
    (name = "internet", network = (allow = ${quote(reachable)}, tlsOptions = (trustBrowserCas = true))),
  ],
  sockets = [
    (name = "https", service = "edgeplane", https = (
      options = (injectRequestHeaders = [(name = "${PROXIED_HEADER}")]),
      tlsOptions = (keypair = (privateKey = ${quote(serving.key)}, certificateChain = ${quote(serving.cert)})),
    )),
    ${hasHttp ? http : ""}
    (name = "api", service = "edgeplane", address = ${quote(`unix:${sockets.api}`)},
      http = (forwardedProtoHeader = "X-Forwarded-Proto")),
    (name = "control", service = (name = "edgeplane", entrypoint = "Control"),
      address = ${quote(`unix:${sockets.control}`)}, http = ()),
  ],
);
`;
}
