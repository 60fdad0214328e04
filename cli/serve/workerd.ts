import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Duplex } from "node:stream";

const require = createRequire(import.meta.url);

export const DIST = join(dirname(require.resolve("edgeplane/package.json")), "dist");

/**
 * Becomes workerd, after two things that Node cannot do. It raises the limit on descriptors, since running out ends
 * workerd. And it leaves a watcher on descriptor 4, which closes without a line only if the launcher was killed.
 */
const WRAPPER = `
ulimit -n "$(ulimit -Hn)" 2>/dev/null
(trap '' HUP INT TERM; read -r _ <&4 || { kill -9 $$; rm -r "$RUN_DIR"; }) >/dev/null 2>&1 3>&- &
trap '' HUP INT
exec "$@" 4<&-`;

/** workerd announces its shutdown delay, which the launcher always cuts short. */
const DELAY_NOTICE = /^.*drain signal received.*\n?/gm;

/** The first descriptor after those of the wrapper. */
const FIRST_INHERITED = 5;

export interface Launch {
  readonly configFile: string;
  /** Removed if the launcher is killed. */
  readonly runDir?: string;
  /** For https: an address, or the descriptor of a socket that listens. */
  readonly address: string | number;
  /** The same for plain HTTP, if the configuration has that socket. */
  readonly httpAddress?: string | number;
  readonly secret: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly isCluster?: boolean;
}

export type Ports = { readonly https: number; readonly http: number | undefined };

/** One workerd process. */
export interface Workerd {
  readonly pid: number | undefined;
  /** The https port, once every socket listens. Rejects if the process ends first. */
  readonly listening: Promise<number>;
  readonly ports: Promise<Ports>;
  /** Says how it ended. */
  readonly exited: Promise<string>;
  kill(signal: NodeJS.Signals): void;
}

export function spawnWorkerd({ configFile, runDir, address, httpAddress, secret, env, isCluster }: Launch): Workerd {
  const binary: string = require("workerd").default;
  const args = ["serve", configFile, "--import-path", "/", "--control-fd", "3"];
  if (isCluster) args.push("--experimental");
  const sockets = Object.entries(
    httpAddress === undefined ? { https: address } : { https: address, http: httpAddress },
  );
  const inherited: number[] = [];
  for (const [name, at] of sockets) {
    if (typeof at === "string") args.push("--socket-addr", `${name}=${at}`);
    else args.push("--socket-fd", `${name}=${FIRST_INHERITED + inherited.push(at) - 1}`);
  }
  const child = spawn("/bin/sh", ["-c", WRAPPER, "workerd", binary, ...args], {
    env: { ...process.env, ...env, EDGEPLANE_SECRET: secret, RUN_DIR: runDir ?? "" },
    stdio: ["ignore", "inherit", "pipe", "pipe", "pipe", ...inherited],
  });
  const [errors, reports, watcher] = child.stdio.slice(2) as [Duplex, Duplex, Duplex];
  errors.setEncoding("utf8").on("data", (text: string) => process.stderr.write(text.replace(DELAY_NOTICE, "")));
  // The watcher is gone if someone killed it; workerd's own end is what counts.
  watcher.on("error", () => {}).resume();

  const exited = new Promise<string>((resolve) => {
    child.on("error", ({ message }) => resolve(message));
    child.on("exit", (code, signal) => {
      watcher.end("\n");
      resolve(signal ?? `exit code ${code}`);
    });
  });
  const ports = new Promise<Ports>((resolve, reject) => {
    let text = "";
    reports.on("data", (chunk) => {
      text += chunk;
      const events: { socket: string; port: number }[] = text
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line));
      const bound = Object.fromEntries(events.map(({ socket, port }) => [socket, port]));
      if ("control" in bound && sockets.every(([name]) => name in bound))
        resolve({ https: Number(bound.https), http: bound.http });
    });
    void exited.then((how) => reject(new Error(`workerd did not start (${how})`)));
  });
  const listening = ports.then(({ https }) => https);
  return { pid: child.pid, listening, ports, exited, kill: (signal) => void child.kill(signal) };
}
