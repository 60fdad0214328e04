// npm run test:cluster-faults -- [--seed N] [--operations N] [--faults N] [--lease SECONDS]
import { spawnSync } from "node:child_process";
import { join } from "node:path";

/** The run has a network and processes of its own: no partition touches this machine's, and nothing outlives it. */
const UNSHARE = ["--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];

const run = [process.execPath, join(import.meta.dirname, "run.ts"), ...process.argv.slice(2)];
const { status, error } = spawnSync("unshare", [...UNSHARE, ...run], { stdio: "inherit" });
if (error) throw error;
process.exitCode = status ?? 1;
