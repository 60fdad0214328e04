// Builds into dist/: the worker, its static files (assets/), the command and the libraries.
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

/** Split, so that the entry points share one `StatusError`. scripts/package.ts adds their types. */
function buildLibraries(): Promise<void> {
  return bundle({
    entryPoints: ["client/index.ts", "client/node/index.ts", "cli/testing.ts"],
    outdir: "dist/lib",
    outbase: ".",
    platform: "neutral",
    packages: "external",
    target: "es2023",
    splitting: true,
  });
}

mkdirSync(join(DIST, "assets"), { recursive: true });
await Promise.all([bundleWorker("worker/index.ts", "dist/worker.js"), buildCommand(), buildLibraries()]);
