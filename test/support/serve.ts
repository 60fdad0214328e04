import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { loadContext } from "../../client/node/index.ts";
import { Api } from "./api.ts";
import { ROOT } from "./process.ts";

export interface Served {
  readonly child: ChildProcess;
  readonly port: number;
  /** The tenant `default`, as the kubeconfig describes it. */
  readonly api: Api;
  /** What it printed as it started. */
  readonly output: string;
  /** The exit code, or the signal that ended it. */
  readonly exited: Promise<number | string>;
  /** Settles once every process that shares its output has ended, workerd included. */
  readonly gone: Promise<unknown>;
  signalGroup(signal: NodeJS.Signals): void;
}

type ServeOptions = { command?: string[]; flags?: string[]; port?: number; cwd?: string; env?: NodeJS.ProcessEnv };

/** Starts a server as a user does, in a process group of its own, which ends with the test. */
export async function serve(dataDir: string, options: ServeOptions = {}): Promise<Served> {
  const { command = ["npm", "start", "--"], flags = [], port = 0, cwd = ROOT, env } = options;
  const [program = "", ...args] = [...command, "--data-dir", dataDir, "--secure-port", String(port), ...flags];
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit").then(([code, signal]) => code ?? signal);
  let isGone = false;
  const gone = once(child, "close").then(() => (isGone = true));
  const signalGroup = (signal: NodeJS.Signals): void => void process.kill(-Number(child.pid), signal);
  onTestFinished(async () => {
    if (!isGone) signalGroup("SIGTERM");
    await gone;
  });

  let output = "";
  await new Promise((resolve, reject) => {
    child.stdout.resume();
    child.stderr.on("data", (chunk) => {
      output += chunk;
      if (output.includes("export KUBECONFIG=")) resolve(undefined);
    });
    void gone.then(() => reject(new Error(`the server did not start:\n${output}`)));
  });
  const { name, cluster, user } = loadContext({ kubeconfig: join(dataDir, "kubeconfig") });
  const ca = atob(cluster["certificate-authority-data"] ?? "");
  const api = new Api({ name, url: cluster.server, token: user.token ?? "", ca });
  return { child, api, output, exited, gone, signalGroup, port: Number(new URL(cluster.server).port) };
}
