import { rmSync } from "node:fs";
import { isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { localRequest } from "./local-request.ts";
import { spawnWorkerd, type Workerd } from "./workerd.ts";
import type { PrivateSockets } from "./workerd-config.ts";

/** How long requests under way get to finish. */
const DRAIN_MS = 5000;
const SIGNAL_INTERVAL_MS = 10;
const RESTART_DELAY_MS = 100;
/** Restarts in a row that may fail to listen before the launcher gives up. */
const MAX_FAILED_RESTARTS = 6;

interface SupervisorOptions {
  readonly configFile: string;
  readonly sockets: PrivateSockets;
  readonly bindAddress: string;
  readonly port: number;
  readonly secret: string;
}

interface Supervisor {
  readonly port: number;
  pid(): number | undefined;
  /** Rejects if workerd died and cannot be started again. */
  readonly failed: Promise<void>;
  stop(): Promise<void>;
}

export function hostAndPort(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Keeps one workerd running, always on the same port. */
export async function supervise({
  configFile,
  sockets,
  bindAddress,
  port: wanted,
  secret,
}: SupervisorOptions): Promise<Supervisor> {
  function launch(port: number): Workerd {
    for (const socket of [sockets.api, sockets.control]) rmSync(socket, { force: true });
    return spawnWorkerd({ configFile, secret, address: hostAndPort(bindAddress, port) });
  }

  let current = launch(wanted);
  let stopping = false;
  const port = await current.listening;

  async function restartWhenDead(): Promise<void> {
    for (let failures = 0; failures < MAX_FAILED_RESTARTS; ) {
      const how = await current.exited;
      if (!stopping) await sleep(RESTART_DELAY_MS * 2 ** failures);
      if (stopping) return;
      console.error(`workerd ended (${how}); starting it again`);
      current = launch(port);
      failures = await current.listening.then(
        () => 0,
        () => failures + 1,
      );
    }
    throw new Error("workerd cannot be started again");
  }

  const failed = restartWhenDead();
  // Only a caller that awaits it wants to hear of it.
  failed.catch(() => {});
  return {
    port,
    failed,
    pid: () => current.pid,
    stop: () => {
      stopping = true;
      return drain(current, sockets.control);
    },
  };
}

async function drain(workerd: Workerd, socketPath: string): Promise<void> {
  // Every acknowledged write is on disk, so the deadline loses nothing.
  const deadline = setTimeout(() => workerd.kill("SIGKILL"), DRAIN_MS);
  // An open watch would hold workerd up for ever. If it cannot be asked, it is dead or will be killed.
  await localRequest({ socketPath, method: "POST", path: "/drain" }).catch(() => {});
  // The first SIGTERM only starts workerd's shutdown delay; the next one ends it.
  const signals = setInterval(() => workerd.kill("SIGTERM"), SIGNAL_INTERVAL_MS);
  await workerd.exited;
  clearInterval(signals);
  clearTimeout(deadline);
}
