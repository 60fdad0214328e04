import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { ensureBuilt } from "../../bin/checkout.mjs";
import type { TenantAccess } from "../../cli/serve/kubeconfig.ts";
import { startServer } from "../../cli/serve/server.ts";

declare module "vitest" {
  interface ProvidedContext {
    server: { url: string; dataDir: string; kubeconfig: string; root: TenantAccess };
  }
}

/** One server, on the real bundle, for all the tests of a project. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  await ensureBuilt();
  const dataDir = mkdtempSync(join(tmpdir(), "edgeplane-test-"));
  const { url, kubeconfig, root, stop } = await startServer({ dataDir, port: 0 });
  project.provide("server", { url, dataDir, kubeconfig, root });
  return async () => {
    await stop();
    rmSync(dataDir, { recursive: true });
  };
}
