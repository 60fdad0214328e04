import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Administration, administer } from "./admin.ts";
import { listenForCalls } from "./carrier-socket.ts";
import { loadIdentity } from "./identity.ts";
import { connectApi } from "./local-request.ts";
import { resolveSettings, type ServerOptions, type Settings } from "./settings.ts";
import { hostAndPort, supervise } from "./supervisor.ts";
import { DIST } from "./workerd.ts";
import { privateSockets, renderConfig } from "./workerd-config.ts";

export interface Server extends Administration {
  readonly dataDir: string;
  /** Rejects if the runtime died and cannot be started again. */
  readonly failed: Promise<void>;
  /** The id of the workerd process, which changes when it is restarted. */
  pid(): number | undefined;
  /** Ends watches, lets requests finish, and releases the port and the data folder. */
  stop(): Promise<void>;
}

type Cleanup = () => unknown;

/** Resolves once the server is ready. `faults` that the caller has found are reported with those found here. */
export async function startServer(options: ServerOptions = {}, faults: readonly string[] = []): Promise<Server> {
  const settings = await resolveSettings(options, faults);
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
  const { dataDir, bindAddress, port, worker } = settings;
  const { secret, serving, ca, host, frontProxyAuthority } = loadIdentity(settings);
  const storesDir = join(dataDir, "stores");
  mkdirSync(storesDir, { recursive: true, mode: 0o700 });

  // Not in the data folder: a socket's path may have only some 100 bytes.
  const runDir = mkdtempSync(join(tmpdir(), "edgeplane-"));
  onStop(() => rmSync(runDir, { recursive: true, force: true }));
  const sockets = privateSockets(runDir);
  const configFile = join(runDir, "workerd.capnp");
  const options = { ...settings.options, frontProxyCa: frontProxyAuthority.cert };
  const config = renderConfig({ worker, storesDir, assetsDir: join(DIST, "assets"), sockets, serving, options });
  writeFileSync(configFile, config, { mode: 0o600 });

  onStop(await listenForCalls(sockets.carrier, frontProxyAuthority));
  const runtime = await supervise({ configFile, sockets, bindAddress, port, secret });
  onStop(runtime.stop);

  const authority = hostAndPort(host, runtime.port);
  const admin = await administer(connectApi(sockets.api, authority), {
    url: `https://${authority}`,
    ca,
    dataDir,
    secret,
  });
  return { ...admin, dataDir, failed: runtime.failed, pid: runtime.pid };
}
