import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hostAndPort } from "./addresses.ts";
import { type Administration, administer, keptTokens, rewriteKubeconfig } from "./admin.ts";
import { listenForCalls } from "./carrier-socket.ts";
import { trustFor } from "./certificates.ts";
import { setCutFilesAside } from "./cut-files.ts";
import { loadIdentity } from "./identity.ts";
import { connectApi } from "./local-request.ts";
import { PublicSockets } from "./public-sockets.ts";
import { followCertificate } from "./reload.ts";
import { secretsDirOf, secretsOfRotations } from "./rotation.ts";
import { resolveSettings, type ServerOptions, type Settings } from "./settings.ts";
import { signInLink } from "./sign-in-link.ts";
import { supervise } from "./supervisor.ts";
import { DIST } from "./workerd.ts";
import { privateSockets, renderConfig } from "./workerd-config.ts";

export interface Server extends Administration {
  readonly dataDir: string;
  /** The listener for a reverse proxy, if there is one. */
  readonly httpUrl: string | undefined;
  /** Rejects if the runtime died and cannot be started again. */
  readonly failed: Promise<void>;
  /** The id of the workerd process, which changes when it is restarted. */
  pid(): number | undefined;
  /** Reads the certificate's files again, as is done by itself when they change. */
  reload(): void;
  /** A link to the console that signs in to `root`, once. */
  signInLink(): Promise<string>;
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
  const { dataDir, worker, cluster, keyPairFiles } = settings;
  const member = cluster && (await (await import("../cluster/member.ts")).joinCluster(cluster, dataDir));
  const identity = loadIdentity(settings, member?.keys);
  const { secret, host, frontProxyAuthority } = identity;
  let { serving, ca } = identity;
  const storesDir = join(dataDir, member ? "cache" : "stores");
  mkdirSync(storesDir, { recursive: true, mode: 0o700 });
  if (!member) setCutFilesAside(storesDir);
  const secretsDir = member ? undefined : secretsDirOf(dataDir);
  if (secretsDir) mkdirSync(secretsDir, { recursive: true, mode: 0o700 });

  // Not in the data folder: a socket's path may have only some 100 bytes.
  const runDir = mkdtempSync(join(tmpdir(), "edgeplane-"));
  onStop(() => rmSync(runDir, { recursive: true, force: true }));
  const sockets = privateSockets(runDir);
  onStop(await listenForCalls(sockets.carrier, frontProxyAuthority));
  if (member) onStop(await member.answerWorker(sockets.launcher));
  const publicSockets = new PublicSockets(settings);
  onStop(() => publicSockets.close());
  await publicSockets.open();

  const hasRunBefore = !member && keptTokens(dataDir).root !== undefined;
  const config = (): string =>
    renderConfig({
      ...{ serving, worker, storesDir, secretsDir, sockets, assetsDir: join(DIST, "assets") },
      options: {
        rootCa: settings.options.behindProxy ? undefined : ca || undefined,
        ...settings.options,
        frontProxyCa: frontProxyAuthority.cert,
        hasRunBefore,
      },
      boundWorkers: settings.boundWorkers,
      maxHeapMiB: settings.maxHeapMiB,
      hasHttp: settings.httpPort !== undefined,
      cluster: member?.config,
    });
  if (member) onStop(member.deregister);
  const runtime = await supervise({
    ...{ sockets, publicSockets, secret, runDir },
    // It holds the serving key, which no kill may leave in a temporary folder.
    configFile: join(dataDir, "workerd.capnp"),
    config,
    env: member?.env,
    isCluster: member !== undefined,
    whenStartable: member && ((stopped) => member.standIn({ settings, sockets: publicSockets, serving }, stopped)),
  });
  onStop(runtime.stop);

  const { ports } = publicSockets;
  const authority = hostAndPort(host, ports.https);
  const url = `https://${authority}`;
  const direct = connectApi(sockets.api, authority);
  const api = member?.patient(direct) ?? direct;
  const nextSecret = cluster ? cluster.nextSecret : process.env.EDGEPLANE_NEXT_SECRET;
  const laterSecrets = [...(nextSecret ? [nextSecret] : []), ...secretsOfRotations(dataDir)];
  const admin = await administer(api, { url, ca, dataDir, secret, laterSecrets });
  await member?.register(url);

  const reloader =
    keyPairFiles &&
    followCertificate(keyPairFiles, serving, (renewed) => {
      ca = trustFor(renewed.cert);
      rewriteKubeconfig(admin, dataDir, ca);
      serving = renewed;
      runtime.replace();
    });
  if (reloader) onStop(reloader.stop);

  return {
    ...admin,
    dataDir,
    httpUrl: ports.http === undefined ? undefined : `http://${hostAndPort(settings.httpBindAddress, ports.http)}`,
    failed: runtime.failed,
    pid: runtime.pid,
    reload: () => reloader?.reload(),
    signInLink: () => signInLink(api, url, [...laterSecrets, secret]),
  };
}
