import { join } from "node:path";
import type { KeyPair } from "./x509.ts";

/** The same as in wrangler.toml. */
const COMPATIBILITY_DATE = "2026-12-11";

/** Every store's file name derives from this: it is part of the stored format. */
const STORE_KEY = "edgeplane-store";

/** A SIGTERM to the process group reaches workerd too. It must go on serving until the launcher has ended the watches. */
const SHUTDOWN_DELAY_MS = 10_000;

/** On a busy machine, the one serving thread waits longer for helper threads than it takes to collect alone. */
const V8_FLAGS = ["--single-threaded-gc"];

interface WorkerdConfig {
  /** An absolute path: workerd's import path is the root. */
  readonly worker: string;
  readonly storesDir: string;
  readonly assetsDir: string;
  readonly sockets: PrivateSockets;
  readonly serving: KeyPair;
  readonly options: { readonly allowPrivateAddresses: boolean };
}

/** Unix sockets between the launcher and workerd. */
export type PrivateSockets = Readonly<Record<"api" | "control" | "carrier", string>>;

export function privateSockets(runDir: string): PrivateSockets {
  return { api: join(runDir, "api"), control: join(runDir, "control"), carrier: join(runDir, "carrier") };
}

/** In Cap'n Proto's text format. The address of the socket `https` comes on the command line. */
export function renderConfig({ worker, storesDir, assetsDir, sockets, serving, options }: WorkerdConfig): string {
  const quote = JSON.stringify;
  // Unix sockets count as private addresses, but a URL cannot name one.
  const reachable = options.allowPrivateAddresses ? ["public", "private"] : ["public"];
  return `using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  v8Flags = ${quote(V8_FLAGS)},
  shutdownDelayMs = ${SHUTDOWN_DELAY_MS},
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
        (name = "EDGEPLANE_SECRET", fromEnvironment = "EDGEPLANE_SECRET"),
        (name = "EDGEPLANE_OPTIONS", json = ${quote(quote(options))}),
      ],
    )),
    (name = "stores", disk = (path = ${quote(storesDir)}, writable = true)),
    (name = "assets", disk = (path = ${quote(assetsDir)})),
    (name = "carrier", external = (address = ${quote(`unix:${sockets.carrier}`)}, http = ())),
    (name = "internet", network = (allow = ${quote(reachable)}, tlsOptions = (trustBrowserCas = true))),
  ],
  sockets = [
    (name = "https", service = "edgeplane", https = (
      tlsOptions = (keypair = (privateKey = ${quote(serving.key)}, certificateChain = ${quote(serving.cert)})),
    )),
    (name = "api", service = "edgeplane", address = ${quote(`unix:${sockets.api}`)},
      http = (forwardedProtoHeader = "X-Forwarded-Proto")),
    (name = "control", service = (name = "edgeplane", entrypoint = "Control"),
      address = ${quote(`unix:${sockets.control}`)}, http = ()),
  ],
);
`;
}
