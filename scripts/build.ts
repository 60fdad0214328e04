// Builds into dist/: the worker, its static files (assets/), the command and the libraries.
import { hash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../package.json" with { type: "json" };
import { BUILD_ID_ASSET, DESCRIPTIONS_ASSET } from "../worker/endpoints/openapi/asset-names.ts";
import { buildConsole } from "./console.ts";
import { writeDescriptions } from "./descriptions.ts";
import { bundle, bundleWorker, DIST } from "./output.ts";

/** Split, so that a command loads only its own code. */
function buildCommand(): Promise<void> {
  return bundle({
    entryPoints: ["cli/main.ts"],
    outdir: "dist/cli",
    platform: "node",
    target: "node20",
    // It is CommonJS, whose `require` does not survive in an ES module.
    external: ["ws"],
    splitting: true,
  });
}

/** Split, so that the entry points share one `StatusError`. scripts/package.ts adds their types. */
function buildLibraries(): Promise<void> {
  return bundle({
    entryPoints: ["client/index.ts", "client/node/index.ts", "cli/testing.ts", "worker/server.ts"],
    outdir: "dist/lib",
    outbase: ".",
    platform: "neutral",
    // Hono is no dependency, and is built in: it runs only on workerd, yet npm would warn that it wants a later Node.
    external: [...Object.keys(manifest.dependencies), "node:*", "cloudflare:*"],
    target: "es2023",
    splitting: true,
  });
}

function writeOpenApiAssets(assetsDir: string): void {
  writeDescriptions(assetsDir);
  const sources = [join(DIST, "worker.js"), join(assetsDir, DESCRIPTIONS_ASSET)].map((file) => readFileSync(file));
  writeFileSync(join(assetsDir, BUILD_ID_ASSET), hash("sha256", Buffer.concat(sources)));
}

mkdirSync(join(DIST, "assets"), { recursive: true });
await Promise.all([
  bundleWorker("worker/index.ts", "dist/worker.js"),
  buildCommand(),
  buildLibraries(),
  buildConsole(),
]);
writeOpenApiAssets(join(DIST, "assets"));
