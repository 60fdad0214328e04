// Runs the shell commands of a page of the manual, as a reader would who types them in order into one terminal.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "./ports.ts";
import { EDGEPLANE, ROOT } from "./process.ts";
import { scratchDir } from "./server.ts";
import { tool } from "./tools.ts";

export interface PageOptions {
  /** Default: an empty folder. */
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  /** Programs besides `edgeplane` that the page uses, such as kubectl. */
  readonly tools?: readonly string[];
  /** Ports that the page names. Each is replaced by a free one, which is the only change to its commands. */
  readonly ports?: readonly number[];
  /** Commands for what the page takes as given. They run first, in the same shell. */
  readonly before?: string;
}

export interface PageRun {
  readonly cwd: string;
  /** Standard output and standard error together, with a line `--- PAGE:LINE` before each block's. */
  readonly output: string;
}

const SHELL_BLOCK = /^(<!-- not run: [^\n]+ -->\n+)? *```sh\n(.*?)^ *```$/gms;

/** A block is left out if a line `<!-- not run: WHY -->` precedes it. */
export function shellBlocksOf(markdown: string): { line: number; commands: string }[] {
  return [...markdown.matchAll(SHELL_BLOCK)]
    .filter(([, isSkipped]) => !isSkipped)
    .map(({ 2: commands = "", index }) => ({ line: markdown.slice(0, index).split("\n").length, commands }));
}

async function scriptOf(page: string, { ports = [], before = "" }: PageOptions): Promise<string> {
  const blocks = shellBlocksOf(readFileSync(join(ROOT, page), "utf8"));
  if (blocks.length === 0) throw new Error(`${page} has no commands`);
  const steps = blocks.map(({ line, commands }) => `echo "--- ${page}:${line}"\n${commands}`);
  let script = ["exec 2>&1", "set -euo pipefail", before, ...steps].join("\n");
  for (const port of ports) script = script.replace(new RegExp(`\\b${port}\\b`, "g"), String(await freePort()));
  return script;
}

/**
 * Throws, with all that was printed, at the first command that fails. `page` is relative to the repository. What the
 * page leaves running in the background ends with the test.
 */
export async function runPage(page: string, options: PageOptions = {}): Promise<PageRun> {
  const { cwd = scratchDir(), env, tools = [] } = options;
  const home = scratchDir();
  writeFileSync(join(home, "edgeplane"), `#!/bin/sh\nexec "${process.execPath}" "${EDGEPLANE}" "$@"\n`, {
    mode: 0o700,
  });
  writeFileSync(join(home, "page.sh"), await scriptOf(page, options));
  const PATH = [home, ...tools.map((name) => dirname(tool(name))), process.env.PATH].join(delimiter);
  const shell = spawn("bash", [join(home, "page.sh")], {
    cwd,
    env: { ...process.env, KUBECONFIG: undefined, HOME: home, PATH, ...env },
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  let [output, isGone] = ["", false];
  shell.stdout.setEncoding("utf8").on("data", (text: string) => (output += text));
  const gone = once(shell, "close").then(() => (isGone = true));
  onTestFinished(async () => {
    if (!isGone) process.kill(-Number(shell.pid), "SIGTERM");
    await gone;
  });
  const [code] = await once(shell, "exit");
  // What the shell printed last may still be in the pipe.
  await new Promise((resolve) => setImmediate(resolve));
  if (code !== 0) throw new Error(`a command of ${page} failed with ${code}:\n${output}`);
  return { cwd, output };
}
