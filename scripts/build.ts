// Builds what a server needs into dist/: the worker, its static files (assets/) and the command.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { bundle, DIST } from "./output.ts";

function buildWorker(): Promise<void> {
  return bundle({
    entryPoints: ["worker/index.ts"],
    outfile: "dist/worker.js",
    conditions: ["workerd", "worker"],
    external: ["cloudflare:*", "node:*"],
    // The isolate keeps its source in memory. Names stay, for stack traces and profiles.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
  });
}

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
await Promise.all([buildWorker(), buildCommand()]);
