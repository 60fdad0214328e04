// The example operators in Go and Python, tested as their READMEs say.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { edgeplane, ROOT, run } from "../support/process.ts";
import { scratchDir } from "../support/server.ts";

const PYTEST_EXAMPLE = join(ROOT, "examples/pytest");

/** The example's requirements, installed once. */
async function pytest() {
  const requirements = join(PYTEST_EXAMPLE, "requirements.txt");
  const version = createHash("sha256").update(readFileSync(requirements)).digest("hex").slice(0, 12);
  const venv = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), `edgeplane-pytest-${version}`);
  const program = join(venv, "bin/pytest");
  if (existsSync(program)) return program;
  expect(await run("python3", ["-m", "venv", venv])).toMatchObject({ code: 0 });
  expect(await run(join(venv, "bin/pip"), ["install", "-q", "--no-compile", "-r", requirements])).toMatchObject({
    code: 0,
  });
  return program;
}

test("an operator on the newest client-go and controller-runtime passes its envtest suite", async () => {
  const { code, stdout, stderr } = await edgeplane([
    "test",
    "--",
    join(import.meta.dirname, "go-test"),
    "-count=1",
    "-v",
  ]);
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toContain("--- PASS: TestWebhooks");
});

test("a kopf operator passes its tests on the pytest fixture", async () => {
  const flags = ["-p", "no:cacheprovider", "--basetemp", scratchDir(), PYTEST_EXAMPLE];
  // The fixture starts its own server. This only puts the checkout's command on PATH.
  const { code, stdout, stderr } = await edgeplane(["test", "--", await pytest(), ...flags], {
    env: { PYTHONDONTWRITEBYTECODE: "1" },
  });
  expect(code, stdout + stderr).toBe(0);
});
