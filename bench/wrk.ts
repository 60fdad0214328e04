import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { cpuMs } from "./processes.ts";
import type { Bench, Sample } from "./scenario.ts";

/** See load.lua for the placeholders. */
export type Load = {
  readonly method: string;
  readonly path: string;
  readonly connections: number;
  readonly status: number;
  readonly type?: string;
  readonly body?: unknown;
  /** How many objects `@K@` goes round. */
  readonly objects?: number;
  /** Objects to update, each on the answer to its last update. */
  readonly chain?: readonly unknown[];
};

type Target = Pick<Bench, "user" | "seconds"> & { readonly server: Pick<Bench["server"], "side" | "pids"> };
type Result = { requests: number; seconds: number; p99Ms: number; failed: number };

/** Requests a second. Throws if any answer was not the expected one. */
export async function wrk({ server, user, seconds }: Target, load: Load): Promise<Sample & { requests: number }> {
  const { method, path, connections, status, type = "application/json", body, objects = 1, chain } = load;
  const dir = mkdtempSync(join(tmpdir(), "edgeplane-wrk-"));
  const bodies = join(dir, "bodies");
  writeFileSync(bodies, (chain ?? (body ? [body] : [])).map((one) => `${JSON.stringify(one)}\n`).join(""));
  const { origin, pathname } = new URL(user.url);
  const flags = [
    "-t1",
    `-c${connections}`,
    `-d${seconds}s`,
    "--timeout",
    "20s",
    "-s",
    join(import.meta.dirname, "load.lua"),
    origin,
  ];
  const script = [
    method,
    pathname.replace(/\/$/, "") + path,
    status,
    objects,
    chain ? "chain" : "repeat",
    type,
    bodies,
  ].map(String);

  const before = cpuMs(server.pids);
  const { stdout } = await promisify(execFile)("wrk", [...flags, "--", ...script], {
    env: { ...process.env, TOKEN: user.token },
  });
  const spent = cpuMs(server.pids) - before;
  rmSync(dir, { recursive: true });
  const result: Result = JSON.parse(stdout.trim().split("\n").at(-1) ?? "");
  if (result.failed || !result.requests)
    throw new Error(`${server.side}: ${result.failed} of ${result.requests} answers to ${method} ${path} were wrong`);
  return {
    value: result.requests / result.seconds,
    p99Ms: result.p99Ms,
    cpuMs: spent / result.requests,
    requests: result.requests,
  };
}
