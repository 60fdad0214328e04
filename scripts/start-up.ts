import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

const WORKERD: string = createRequire(import.meta.url)("workerd").default;

/** One thread and no concurrent compiler, so that the count repeats. */
const CONFIG = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  v8Flags = ["--single-threaded", "--hash-seed=1", "--random-seed=1"],
  services = [(name = "main", worker = (compatibilityDate = "2026-12-11", modules = [
    (name = "main.js", esModule = embed "main.js"), (name = "worker.js", esModule = embed "worker.js")]))]);`;

/** How many instructions workerd runs to start, load a module if one is given, and stop. Needs valgrind. */
function instructionsWith(module?: string): number {
  const dir = mkdtempSync(join(tmpdir(), "edgeplane-start-up-"));
  try {
    writeFileSync(join(dir, "config.capnp"), CONFIG);
    writeFileSync(join(dir, "main.js"), 'import "worker.js"; export default { test() {} };');
    if (module) copyFileSync(module, join(dir, "worker.js"));
    else writeFileSync(join(dir, "worker.js"), "");
    const counter = ["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"];
    const { status, stderr, error } = spawnSync("valgrind", [...counter, WORKERD, "test", "config.capnp"], {
      cwd: dir,
      encoding: "utf8",
    });
    const count = status === 0 && /I +refs: +([\d,]+)/.exec(stderr)?.[1];
    if (!count) throw new Error(`cannot count workerd's instructions: ${error?.message ?? stderr}`);
    return Number(count.replaceAll(",", ""));
  } finally {
    rmSync(dir, { recursive: true });
  }
}

/** What loading a bundle adds to the runtime's own start. Unlike a time, it does not depend on how busy the machine is. */
export function startUpInstructions(bundle: string): number {
  return instructionsWith(bundle) - instructionsWith();
}
