import { accessSync, constants, mkdirSync } from "node:fs";
import { isIP } from "node:net";
import { join, resolve } from "node:path";
import type { OptionsInput } from "../../apis/config/options.ts";
import { tryLock } from "../../bin/lock.mjs";
import { assertMode } from "../cluster/data-folder.ts";
import { type ClusterOptions, type ClusterSettings, resolveCluster } from "../cluster/settings.ts";
import { isLoopback, tryListening } from "./addresses.ts";
import { isPair, type KeyPairFiles, readChain, readKey } from "./certificates.ts";
import { Faults } from "./faults.ts";
import { DIST } from "./workerd.ts";
import type { KeyPair } from "./x509.ts";

/** The flags of `edgeplane serve`, with the same defaults. */
export interface ServerOptions extends ClusterOptions {
  readonly dataDir?: string;
  /** 0 picks a free port. */
  readonly port?: number;
  readonly bindAddress?: string;
  /** Also serves plain HTTP, for a reverse proxy. 0 picks a free port. */
  readonly httpPort?: number;
  readonly httpBindAddress?: string;
  readonly externalHostname?: string;
  readonly tlsCertFile?: string;
  readonly tlsPrivateKeyFile?: string;
  /** The path of a bundle to run instead of edgeplane's own. */
  readonly worker?: string;
  /** By the name of their service binding, the bundles of Workers to run beside it. */
  readonly boundWorkers?: Readonly<Record<string, string>>;
  /** Has no flag. Past it the runtime ends and is started again, as an isolate is on Cloudflare past 128. */
  readonly maxHeapMiB?: number;
  /** The worker's EDGEPLANE_OPTIONS. */
  readonly options?: OptionsInput;
}

export interface Settings {
  readonly dataDir: string;
  readonly port: number;
  readonly bindAddress: string;
  readonly httpPort: number | undefined;
  readonly httpBindAddress: string;
  readonly externalHostname: string | undefined;
  readonly worker: string;
  readonly boundWorkers: readonly (readonly [binding: string, file: string])[];
  readonly maxHeapMiB: number | undefined;
  readonly keyPair: KeyPair | undefined;
  readonly keyPairFiles: KeyPairFiles | undefined;
  readonly cluster: ClusterSettings | undefined;
  readonly options: OptionsInput & { readonly allowPrivateAddresses: boolean };
  unlock(): void;
}

/** Defaults and checks the options, and locks the data folder. Throws all faults together. */
export async function resolveSettings(given: ServerOptions, earlierFaults: readonly string[]): Promise<Settings> {
  const { port = 6443, bindAddress = "127.0.0.1", httpPort, httpBindAddress = "127.0.0.1" } = given;
  const { externalHostname, options = {} } = given;
  const dataDir = resolve(given.dataDir ?? ".edgeplane");
  const faults = new Faults(earlierFaults);

  await checkListener(faults, ["--bind-address", bindAddress], ["--secure-port", port]);
  if (httpPort !== undefined)
    await checkListener(faults, ["--http-bind-address", httpBindAddress], ["--http-port", httpPort]);
  else if (given.httpBindAddress !== undefined) faults.add("--http-bind-address needs --http-port");
  if (httpPort && httpPort === port) faults.add("--http-port must differ from --secure-port");
  if (externalHostname !== undefined && !isIP(externalHostname) && !/^[a-z\d][a-z\d.-]*$/i.test(externalHostname)) {
    faults.add(`--external-hostname: ${JSON.stringify(externalHostname)} is not a host name`);
  }
  const certificate = await resolveCertificate(given, faults);

  const worker = resolve(given.worker ?? join(DIST, "worker.js"));
  await faults.check("--worker: ", () => accessSync(worker, constants.R_OK));
  const boundWorkers = Object.entries(given.boundWorkers ?? {}).map(([name, file]) => [name, resolve(file)] as const);
  for (const [, file] of boundWorkers) await faults.check("--service: ", () => accessSync(file, constants.R_OK));
  if (Object.keys(options).length > 0) {
    await faults.check("", async () => (await import("../../apis/config/options.ts")).parseOptions(options));
  }
  const cluster = await resolveCluster(given, faults);

  await faults.check("--data-dir: ", () => assertMode(dataDir, given.bucket !== undefined));
  const unlock = await faults.check("--data-dir: ", () => lockDataDir(dataDir));
  if (!unlock || faults.lines.length > 0) {
    unlock?.();
    throw new Error(`cannot start:\n${faults.lines.map((fault) => `  - ${fault}`).join("\n")}`);
  }
  // A proxy brings strangers to a server on loopback.
  const hasProxy = httpPort !== undefined;
  const { allowPrivateAddresses = isLoopback(bindAddress) && !hasProxy } = options;
  return {
    ...{ dataDir, port, bindAddress, httpPort, httpBindAddress, externalHostname, worker, cluster, unlock },
    ...certificate,
    boundWorkers,
    maxHeapMiB: given.maxHeapMiB,
    options: { behindProxy: hasProxy, ...options, allowPrivateAddresses },
  };
}

type Flag<T> = readonly [name: string, value: T];

async function checkListener(
  faults: Faults,
  [hostFlag, host]: Flag<string>,
  [portFlag, port]: Flag<number>,
): Promise<void> {
  const isPort = Number.isInteger(port) && port >= 0 && port <= 65535;
  if (!isPort) faults.add(`${portFlag}: must be a number from 0 to 65535`);
  if (!isIP(host)) faults.add(`${hostFlag}: ${JSON.stringify(host)} is not an IP address`);
  else if (isPort) await faults.check(`cannot listen on ${host} port ${port}: `, () => tryListening(host, port));
}

async function resolveCertificate(
  { tlsCertFile, tlsPrivateKeyFile }: ServerOptions,
  faults: Faults,
): Promise<Pick<Settings, "keyPair" | "keyPairFiles">> {
  if (!tlsCertFile !== !tlsPrivateKeyFile) faults.add("--tls-cert-file and --tls-private-key-file go together");
  const cert = tlsCertFile && (await faults.check("--tls-cert-file: ", () => readChain(tlsCertFile)));
  const key = tlsPrivateKeyFile && (await faults.check("--tls-private-key-file: ", () => readKey(tlsPrivateKeyFile)));
  if (!cert || !key) return { keyPair: undefined, keyPairFiles: undefined };
  if (!isPair({ cert, key })) faults.add("--tls-private-key-file: is not the key of --tls-cert-file");
  return { keyPair: { cert, key }, keyPairFiles: { cert: resolve(tlsCertFile), key: resolve(tlsPrivateKeyFile) } };
}

async function lockDataDir(dataDir: string): Promise<() => void> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  accessSync(dataDir, constants.W_OK);
  const unlock = await tryLock(dataDir, "data");
  if (!unlock) throw new Error(`${dataDir} is in use by another server`);
  return unlock;
}
