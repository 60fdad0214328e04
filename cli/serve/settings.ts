import { createPrivateKey, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { accessSync, constants, mkdirSync, readFileSync } from "node:fs";
import { createServer, isIP } from "node:net";
import { join, resolve } from "node:path";
import type { OptionsInput } from "../../apis/config/options.ts";
import { tryLock } from "../../bin/lock.mjs";
import { messageOf } from "../../machinery/text.ts";
import { DIST } from "./workerd.ts";
import type { KeyPair } from "./x509.ts";

/** The flags of `edgeplane serve`, with the same defaults. */
export interface ServerOptions {
  readonly dataDir?: string;
  /** 0 picks a free port. */
  readonly port?: number;
  readonly bindAddress?: string;
  readonly externalHostname?: string;
  readonly tlsCertFile?: string;
  readonly tlsPrivateKeyFile?: string;
  /** The path of a bundle to run instead of edgeplane's own. */
  readonly worker?: string;
  /** The worker's EDGEPLANE_OPTIONS. */
  readonly options?: OptionsInput;
}

export interface Settings {
  readonly dataDir: string;
  readonly port: number;
  readonly bindAddress: string;
  readonly externalHostname: string | undefined;
  readonly worker: string;
  readonly keyPair: KeyPair | undefined;
  readonly options: OptionsInput & { readonly allowPrivateAddresses: boolean };
  unlock(): void;
}

/** Defaults and checks the options, and locks the data folder. Throws all faults together. */
export async function resolveSettings(given: ServerOptions, earlierFaults: readonly string[]): Promise<Settings> {
  const { port = 6443, bindAddress = "127.0.0.1", externalHostname, options = {} } = given;
  const dataDir = resolve(given.dataDir ?? ".edgeplane");
  const faults = [...earlierFaults];

  async function check<T>(label: string, attempt: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await attempt();
    } catch (error) {
      faults.push(
        ...messageOf(error)
          .split("\n")
          .map((line) => label + line),
      );
      return undefined;
    }
  }

  const isPort = Number.isInteger(port) && port >= 0 && port <= 65535;
  if (!isPort) faults.push("--secure-port: must be a number from 0 to 65535");
  if (!isIP(bindAddress)) faults.push(`--bind-address: ${JSON.stringify(bindAddress)} is not an IP address`);
  else if (isPort) await check(`cannot listen on ${bindAddress} port ${port}: `, () => tryListening(bindAddress, port));
  if (externalHostname !== undefined && !isIP(externalHostname) && !/^[a-z\d][a-z\d.-]*$/i.test(externalHostname)) {
    faults.push(`--external-hostname: ${JSON.stringify(externalHostname)} is not a host name`);
  }

  const { tlsCertFile, tlsPrivateKeyFile } = given;
  if (!tlsCertFile !== !tlsPrivateKeyFile) faults.push("--tls-cert-file and --tls-private-key-file go together");
  const cert = tlsCertFile && (await check("--tls-cert-file: ", () => readCertificate(tlsCertFile)));
  const key = tlsPrivateKeyFile && (await check("--tls-private-key-file: ", () => readKey(tlsPrivateKeyFile)));
  const keyPair = cert && key ? { cert, key } : undefined;
  if (keyPair && !new X509Certificate(keyPair.cert).checkPrivateKey(createPrivateKey(keyPair.key))) {
    faults.push("--tls-private-key-file: is not the key of --tls-cert-file");
  }

  const worker = resolve(given.worker ?? join(DIST, "worker.js"));
  await check("--worker: ", () => accessSync(worker, constants.R_OK));
  if (Object.keys(options).length > 0) {
    await check("", async () => (await import("../../apis/config/options.ts")).parseOptions(options));
  }

  const unlock = await check("--data-dir: ", () => lockDataDir(dataDir));
  if (!unlock || faults.length > 0) {
    unlock?.();
    throw new Error(`cannot start:\n${faults.map((fault) => `  - ${fault}`).join("\n")}`);
  }
  const allowPrivateAddresses =
    options.allowPrivateAddresses ?? (bindAddress.startsWith("127.") || bindAddress === "::1");
  return {
    dataDir,
    port,
    bindAddress,
    externalHostname,
    keyPair,
    worker,
    options: { ...options, allowPrivateAddresses },
    unlock,
  };
}

async function tryListening(host: string, port: number): Promise<void> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(port, host), "listening");
  await once(server.close(), "close");
}

function readCertificate(file: string): string {
  return readPem(file, "certificate", (pem) => new X509Certificate(pem));
}

function readKey(file: string): string {
  return readPem(file, "unencrypted private key", createPrivateKey);
}

function readPem(file: string, what: string, parse: (pem: string) => unknown): string {
  const pem = readFileSync(file, "utf8");
  try {
    parse(pem);
    return pem;
  } catch {
    throw new Error(`${file} holds no ${what} in PEM`);
  }
}

async function lockDataDir(dataDir: string): Promise<() => void> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  accessSync(dataDir, constants.W_OK);
  const unlock = await tryLock(dataDir, "data");
  if (!unlock) throw new Error(`${dataDir} is in use by another server`);
  return unlock;
}
