import { rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { localRequest } from "./local-request.ts";
import type { PublicSockets } from "./public-sockets.ts";
import { type Launch, spawnWorkerd, type Workerd } from "./workerd.ts";
import type { PrivateSockets } from "./workerd-config.ts";

/** How long requests under way get to finish. */
const DRAIN_MS = 5000;
/** workerd ends its own handover sooner: see `stopTimeoutMs`. */
const HANDOVER_MS = 25_000;
const SIGNAL_INTERVAL_MS = 10;
const RESTART_DELAY_MS = 100;
/** Restarts in a row that may fail to listen before the launcher gives up. */
const MAX_FAILED_RESTARTS = 6;

interface SupervisorOptions extends Pick<Launch, "configFile" | "runDir" | "secret" | "env" | "isCluster"> {
  /** Asked at each start of workerd. */
  config(): string;
  readonly sockets: PrivateSockets;
  readonly publicSockets: PublicSockets;
  /** Settles once a workerd that has died has a chance to start. */
  whenStartable?(stopped: AbortSignal): Promise<void>;
}

export interface Supervisor {
  pid(): number | undefined;
  /** Rejects if workerd died and cannot be started again. */
  readonly failed: Promise<void>;
  /** Drains workerd, so that one with a new configuration follows it. */
  replace(): void;
  stop(): Promise<void>;
}

/** Keeps one workerd running, always on the same ports. */
export async function supervise(options: SupervisorOptions): Promise<Supervisor> {
  const { configFile, sockets, publicSockets, isCluster } = options;

  function launch(): Workerd {
    for (const socket of [sockets.api, sockets.control]) rmSync(socket, { force: true });
    writeFileSync(configFile, options.config(), { mode: 0o600 });
    const workerd = spawnWorkerd({ ...options, ...publicSockets.forWorkerd() });
    const discard = (): void => rmSync(configFile, { force: true });
    workerd.listening.then(discard, discard);
    return workerd;
  }

  let current = launch();
  let draining: Promise<void> | undefined;
  const stopping = new AbortController();
  await current.listening;
  publicSockets.ports = await current.ports;

  async function restartWhenDead(): Promise<void> {
    const { signal } = stopping;
    for (let failures = 0; failures < MAX_FAILED_RESTARTS; ) {
      const how = await current.exited;
      if (!signal.aborted && !draining) {
        console.error(`workerd ended (${how}); starting it again`);
        await sleep(RESTART_DELAY_MS * 2 ** failures);
        await options.whenStartable?.(signal);
      }
      if (signal.aborted) return;
      [current, draining] = [launch(), undefined];
      failures = await current.listening.then(
        () => 0,
        () => failures + 1,
      );
    }
    throw new Error("workerd cannot be started again");
  }

  function drainOnce(): Promise<void> {
    draining ??= drain(current, sockets.control, isCluster ? HANDOVER_MS : DRAIN_MS);
    return draining;
  }

  const failed = restartWhenDead();
  // Only a caller that awaits it wants to hear of it.
  failed.catch(() => {});
  return {
    failed,
    pid: () => current.pid,
    replace: () => void drainOnce(),
    async stop() {
      stopping.abort();
      // Once workerd stops accepting, a connection must be refused, not left waiting for a successor.
      publicSockets.close();
      await Promise.allSettled([drainOnce(), failed]);
    },
  };
}

async function drain(workerd: Workerd, socketPath: string, deadlineMs: number): Promise<void> {
  // Every acknowledged write is stored, so the deadline loses nothing.
  const deadline = setTimeout(() => workerd.kill("SIGKILL"), deadlineMs);
  // An open watch would hold workerd up for ever. If it cannot be asked, it is dead or will be killed.
  await localRequest({ socketPath, method: "POST", path: "/drain" }).catch(() => {});
  // The first SIGTERM only starts workerd's shutdown delay; the next one ends it.
  const signals = setInterval(() => workerd.kill("SIGTERM"), SIGNAL_INTERVAL_MS);
  await workerd.exited;
  clearInterval(signals);
  clearTimeout(deadline);
}
