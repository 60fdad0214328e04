import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { listenForCalls } from "../../cli/serve/carrier-socket.ts";
import { DIST, spawnWorkerd } from "../../cli/serve/workerd.ts";
import { privateSockets, renderConfig } from "../../cli/serve/workerd-config.ts";
import { createAuthority, issueServerCertificate } from "../../cli/serve/x509.ts";
import { signRootToken } from "../../machinery/root-token.ts";
import { Api } from "./api.ts";
import { freePort } from "./ports.ts";

export interface TwoIsolates {
  readonly root: Api;
  /** The same tenant and token, through the isolate that shares no memory with the first or with the stores. */
  second(api: Api): Api;
  stop(): Promise<void>;
}

/** The launcher's configuration, with the worker and its socket once more, over the first one's stores. */
function withSecondWorker(config: string, port: number): string {
  const [worker = ""] = /^ {4}\(name = "edgeplane".*?^ {4}\)\),\n/ms.exec(config) ?? [];
  const [socket = ""] = /^ {4}\(name = "https".*?^ {4}\)\),\n/ms.exec(config) ?? [];
  const second = worker
    .replace('"edgeplane"', '"second"')
    .replace(/^ *durableObject(Namespaces|Storage) = .*\n/gm, "")
    .replace('Namespace = "Store"', 'Namespace = (className = "Store", serviceName = "edgeplane")');
  const secondSocket = socket.replace(
    /"https".*?"edgeplane"/,
    `"second", address = "127.0.0.1:${port}", service = "second"`,
  );
  return config.replace(worker, () => worker + second).replace(socket, () => secondSocket + socket);
}

/** Two workers over one set of stores, as Cloudflare runs many. */
export async function twoIsolates(env: NodeJS.ProcessEnv = {}): Promise<TwoIsolates> {
  const dir = mkdtempSync(join(tmpdir(), "edgeplane-test-"));
  const [storesDir, configFile] = [join(dir, "stores"), join(dir, "workerd.capnp")];
  mkdirSync(storesDir);
  const authority = createAuthority("two-isolates");
  const config = renderConfig({
    worker: join(DIST, "worker.js"),
    assetsDir: join(DIST, "assets"),
    storesDir,
    sockets: privateSockets(dir),
    serving: issueServerCertificate(authority, ["127.0.0.1"]),
    options: { allowPrivateAddresses: true },
  });
  const secondPort = await freePort();
  writeFileSync(configFile, withSecondWorker(config, secondPort));
  const closeCarrier = await listenForCalls(privateSockets(dir).carrier, authority);
  const secret = crypto.randomUUID();
  const workerd = spawnWorkerd({ configFile, address: "127.0.0.1:0", secret, env });
  const url = `https://127.0.0.1:${await workerd.listening}/clusters/root`;
  return {
    root: new Api({ name: "root", url, token: await signRootToken(secret, Date.now()), ca: authority.cert }),
    second: (api) => new Api({ ...api, url: api.url.replace(/:\d+/, `:${secondPort}`) }),
    async stop() {
      workerd.kill("SIGKILL");
      await workerd.exited;
      await closeCarrier();
      rmSync(dir, { recursive: true });
    },
  };
}
