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
trap '' INT
exec "$@" 4<&-`;

/** workerd announces its shutdown delay, which the launcher always cuts short. */
const DELAY_NOTICE = /^.*drain signal received.*\n?/gm;

interface Launch {
  readonly configFile: string;
  readonly address: string;
  readonly secret: string;
}

/** One workerd process. */
export interface Workerd {
  readonly pid: number | undefined;
  /** The https port, once every socket listens. Rejects if the process ends first. */
  readonly listening: Promise<number>;
  /** Says how it ended. */
  readonly exited: Promise<string>;
  kill(signal: NodeJS.Signals): void;
}

export function spawnWorkerd({ configFile, address, secret }: Launch): Workerd {
  const binary: string = require("workerd").default;
  const args = ["serve", configFile, "--import-path", "/", "--socket-addr", `https=${address}`, "--control-fd", "3"];
  const child = spawn("/bin/sh", ["-c", WRAPPER, "workerd", binary, ...args], {
    env: { ...process.env, EDGEPLANE_SECRET: secret, RUN_DIR: dirname(configFile) },
    stdio: ["ignore", "inherit", "pipe", "pipe", "pipe"],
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
  const listening = new Promise<number>((resolve, reject) => {
    let text = "";
    reports.on("data", (chunk) => {
      text += chunk;
      const events: { socket: string; port: number }[] = text
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line));
      const port = events.find(({ socket }) => socket === "https")?.port;
      if (port && events.some(({ socket }) => socket === "control")) resolve(port);
    });
    void exited.then((how) => reject(new Error(`workerd did not start (${how})`)));
  });
  return { pid: child.pid, listening, exited, kill: (signal) => void child.kill(signal) };
}
