// Published manifests of real projects, applied to kube-apiserver and to a tenant by the folder's own `compare.mjs`.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { run } from "../support/process.ts";
import { reference, referencePort } from "../support/reference.ts";
import { kubeconfigOf, newTenant, scratchDir } from "../support/server.ts";
import { tool } from "../support/tools.ts";

const folder = process.env.MANIFESTS_DIR ?? "";

test.skipIf(!folder)(
  "real manifests are refused and stored as by kube-apiserver (MANIFESTS_DIR)",
  { timeout: 900_000 },
  async () => {
    const home = scratchDir();
    onTestFinished(() => reference("down", home));
    await reference("up", home, String(await referencePort()));
    await reference("controllers", home);
    const sets = readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => join(folder, name));
    const flags = ["--kubeconfig", kubeconfigOf(await newTenant()), "--reference", join(home, "kubeconfig")];
    const { code, stdout, stderr } = await run(process.execPath, [join(folder, "compare.mjs"), ...sets, ...flags], {
      env: { KUBECTL: tool("kubectl") },
    });
    expect(code, stdout + stderr).toBe(0);
  },
);
