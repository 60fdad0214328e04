// Builds what a server needs into dist/: the worker, its static files (assets/) and the command.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { bundle, bundleWorker, DIST } from "./output.ts";

/** Split, so that a command loads only its own code. */
function buildCommand(): Promise<void> {
  return bundle({
    entryPoints: ["cli/main.ts"],
    outdir: "dist/cli",
    platform: "node",
    target: "node20",
    splitting: true,
  });
}

mkdirSync(join(DIST, "assets"), { recursive: true });
await Promise.all([bundleWorker("worker/index.ts", "dist/worker.js"), buildCommand()]);
