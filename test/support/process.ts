import { execFile } from "node:child_process";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");
export const EDGEPLANE = join(ROOT, "bin/edgeplane.mjs");

export type Outcome = { code: number | string; stdout: string; stderr: string };
type RunOptions = { stdin?: string; env?: NodeJS.ProcessEnv; cwd?: string };

/** Runs a program to its end, whatever its exit code. */
export function run(program: string, args: string[], { stdin = "", env, cwd }: RunOptions = {}): Promise<Outcome> {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 1 << 28 };
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? "killed") : 0, stdout, stderr }),
    );
    // A program may exit without reading its input.
    child.stdin?.on("error", () => {}).end(stdin);
  });
}

export function edgeplane(args: string[], options?: RunOptions): Promise<Outcome> {
  return run(process.execPath, [EDGEPLANE, ...args], options);
}
