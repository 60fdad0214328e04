import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

/** Checks a tree in which each file imports a type from another, or nothing. */
function check(tree: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), "edgeplane-layers-"));
  for (const [file, target] of Object.entries(tree)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), target && `import type { T } from "${target}";`);
  }
  const { status, stderr } = spawnSync(process.execPath, ["scripts/check-layers.ts", root], { encoding: "utf8" });
  rmSync(root, { recursive: true });
  return `${status} ${stderr}`;
}

test.each([
  [{ "registry/a.ts": "../storage/b.ts", "storage/b.ts": "" }, /^0 $/],
  [{ "storage/b.ts": "../registry/a.ts" }, /^1 .*not below/],
  [{ "auth/b.ts": "../registry/a.ts" }, /^1 .*not below/],
  [{ "auth/a.ts": "./b.ts", "auth/b.ts": "./a.ts" }, /^1 circle/],
  [{ "auth/x/a.ts": "../y/a.ts", "auth/y/b.ts": "../x/b.ts" }, /^1 circle/],
  [{ "registry/a.ts": "hono" }, /^1 .*Hono/],
  [{ "misc/a.ts": "" }, /^1 .*no layer/],
])("the check of layers judges %j", (tree, verdict) => {
  expect(check(tree)).toMatch(verdict);
});
