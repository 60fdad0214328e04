// A dry run of `wrangler deploy`, held to budgets well inside Cloudflare's limits (64 MiB, and 1 s to start).
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DIST, ROOT } from "./output.ts";
import { startUpInstructions } from "./start-up.ts";
import { WRANGLER, WRANGLER_ENV } from "./wrangler-dev.ts";

const MAX_BUNDLE_KIB = 4096;
/** `wrangler check startup` gave about 70 ms for 310 million, so this is about a tenth of the limit. */
const MAX_START_UP_MILLIONS = 450;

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

const millions = Math.round(startUpInstructions(join(DIST, "worker.js")) / 1e6);
report("start-up", millions, MAX_START_UP_MILLIONS, "million instructions");
