import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bootstrap, connectApi, createTenant, deleteTenant, untilReady } from "./admin.ts";
import { listenForCalls } from "./carrier-socket.ts";
import { writePrivate } from "./files.ts";
import { loadIdentity } from "./identity.ts";
import { renderKubeconfig, type TenantAccess } from "./kubeconfig.ts";
import { type ServerOptions, type Settings, settle } from "./settings.ts";
import { hostAndPort, supervise } from "./supervisor.ts";
import { DIST } from "./workerd.ts";
import { privateSockets, renderConfig } from "./workerd-config.ts";

export interface Server {
  /** Without a tenant: `https://HOST:PORT`. */
  readonly url: string;
  readonly dataDir: string;
  /** The file with the contexts `default` and `root`. */
  readonly kubeconfig: string;
  readonly root: TenantAccess;
  readonly default: TenantAccess;
  /** Rejects if the runtime died and cannot be started again. */
  readonly failed: Promise<void>;
  /** The id of the workerd process, which changes when it is restarted. */
  pid(): number | undefined;
  /** Unless `spec` has limits, the tenant has next to none. */
  createTenant(name: string, spec?: object): Promise<TenantAccess>;
  deleteTenant(name: string): Promise<void>;
  /** Ends watches, lets requests finish, and releases the port and the data folder. */
  stop(): Promise<void>;
}

type Cleanup = () => unknown;

/** Resolves once the server is ready. `faults` that the caller has found are reported with those found here. */
export async function startServer(options: ServerOptions = {}, faults: readonly string[] = []): Promise<Server> {
  const settings = await settle(options, faults);
  const cleanups: Cleanup[] = [settings.unlock];
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopped ??= unwind(cleanups));
  try {
    return { ...(await start(settings, (cleanup) => cleanups.unshift(cleanup))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function unwind(cleanups: readonly Cleanup[]): Promise<void> {
  for (const cleanup of cleanups) await cleanup();
}

async function start(settings: Settings, onStop: (cleanup: Cleanup) => void): Promise<Omit<Server, "stop">> {
  const { dataDir, bindAddress, port } = settings;
  const { secret, serving, ca, host, frontProxyAuthority } = loadIdentity(settings);
  const storesDir = join(dataDir, "stores");
  mkdirSync(storesDir, { recursive: true, mode: 0o700 });

  // Not in the data folder: a socket's path may have only some 100 bytes.
  const runDir = mkdtempSync(join(tmpdir(), "edgeplane-"));
  onStop(() => rmSync(runDir, { recursive: true, force: true }));
  const sockets = privateSockets(runDir);
  const configFile = join(runDir, "workerd.capnp");
  const options = { ...settings.options, frontProxyCa: frontProxyAuthority.cert };
  const config = renderConfig({ storesDir, assetsDir: join(DIST, "assets"), sockets, serving, options });
  writeFileSync(configFile, config, { mode: 0o600 });

  onStop(await listenForCalls(sockets.carrier, frontProxyAuthority));
  const runtime = await supervise({ configFile, sockets, bindAddress, port, secret });
  onStop(runtime.stop);

  const authority = hostAndPort(host, runtime.port);
  const api = connectApi(sockets.api, authority);
  await untilReady(api);
  const tokens = await bootstrap(api, dataDir, secret);

  const url = `https://${authority}`;
  const access = (name: string, token: string): TenantAccess => ({ name, token, ca, url: `${url}/clusters/${name}` });
  const tenants = { default: access("default", tokens.default), root: access("root", tokens.root) };
  const kubeconfig = join(dataDir, "kubeconfig");
  writePrivate(kubeconfig, renderKubeconfig([tenants.default, tenants.root]));

  return {
    url,
    dataDir,
    kubeconfig,
    ...tenants,
    failed: runtime.failed,
    pid: runtime.pid,
    createTenant: async (name, spec = {}) => access(name, await createTenant(api, tokens.root, name, spec)),
    deleteTenant: (name) => deleteTenant(api, tokens.root, name),
  };
}
