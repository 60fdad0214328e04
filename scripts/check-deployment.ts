// A dry run of `wrangler deploy`, held to budgets well inside Cloudflare's limits (64 MiB, and 1 s to start).
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "./output.ts";
import { WRANGLER, WRANGLER_ENV } from "./wrangler-dev.ts";

const MAX_BUNDLE_KIB = 4096;
const MAX_START_UP_MS = 100;
/** The profiler counts elapsed time, so a busy machine can only add to it: the best attempt counts. */
const ATTEMPTS = 5;

function measure(args: string[], figure: RegExp): number {
  const output = execFileSync(WRANGLER, args, { cwd: ROOT, env: { ...WRANGLER_ENV, NO_COLOR: "1" }, encoding: "utf8" });
  const found = figure.exec(output);
  if (!found) throw new Error(`no ${figure} in the output of wrangler ${args.join(" ")}:\n${output}`);
  return Number(found[1]);
}

function report(what: string, figure: number, most: number, unit: string): void {
  console.log(`${figure <= most ? "ok  " : "FAIL"} ${what}: ${figure} ${unit}, of at most ${most}`);
  if (figure > most) process.exitCode = 1;
}

report("bundle", measure(["deploy", "--dry-run"], /Total Upload: ([\d.]+) KiB/), MAX_BUNDLE_KIB, "KiB");

const profile = ["check", "startup", "--outfile", join(ROOT, ".wrangler/start-up.cpuprofile")];
let best = Number.POSITIVE_INFINITY;
for (let attempt = 0; attempt < ATTEMPTS && best > MAX_START_UP_MS; attempt++) {
  best = Math.min(best, measure(profile, /Active: ([\d.]+) ms/));
}
report("start-up CPU", best, MAX_START_UP_MS, "ms");
