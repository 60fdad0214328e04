import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type BuildOptions, build } from "esbuild";

export const ROOT = join(import.meta.dirname, "..");
export const DIST = join(ROOT, "dist");

/** Writes a file under dist/ in one step, since a running server may be reading it. */
export function emit(path: string, contents: string | Uint8Array): void {
  const file = resolve(DIST, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.partial`, contents);
  renameSync(`${file}.partial`, file);
}

/** Paths in `options` are relative to the project's root. */
export async function bundle(options: BuildOptions): Promise<void> {
  const defaults = { absWorkingDir: ROOT, bundle: true, format: "esm", logLevel: "warning" } as const;
  const { outputFiles } = await build({ ...defaults, ...options, write: false });
  for (const { path, contents, text } of outputFiles) emit(path, path.endsWith(".js") ? inAscii(text) : contents);
}

export function bundleWorker(entry: string, outfile: string): Promise<void> {
  return bundle({
    entryPoints: [entry],
    outfile,
    conditions: ["workerd", "worker"],
    external: ["cloudflare:*", "node:*"],
    // The protobuf library looks for `process` as it loads, which makes workerd compile all of `node:process`.
    define: { process: "undefined" },
    // The isolate keeps its source in memory. Names stay, for stack traces and profiles.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
  });
}

/** esbuild escapes strings but not patterns, and one wide character makes V8 keep two bytes for each of the file's. */
function inAscii(code: string): string {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
