// npm's `prepare`: builds what a tarball, or an installation from git, holds.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { ensureBuilt } from "../bin/checkout.mjs";
import { DIST, ROOT } from "./output.ts";

// `npm ci` runs this too, while bin/checkout.mjs holds the lock on the build.
if (process.env.npm_command !== "ci") {
  rmSync(DIST, { recursive: true, force: true });
  await ensureBuilt();
  execFileSync(join(ROOT, "node_modules/.bin/tsc"), ["-p", "tsconfig.package.json"], {
    cwd: ROOT,
    stdio: ["ignore", 2, 2],
  });
}
