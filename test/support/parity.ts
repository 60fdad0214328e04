import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { TenantAccess } from "../../cli/serve/kubeconfig.ts";
import { ROOT, run } from "./process.ts";
import { kubeconfigOf } from "./server.ts";

const CASES = join(ROOT, "test/parity/cases");

export const SUITES = readdirSync(CASES).flatMap((file) => /^([^_].*)\.mjs$/.exec(file)?.[1] ?? []);

export function usesKubectl(suite: string): boolean {
  return readFileSync(join(CASES, `${suite}.mjs`), "utf8").includes(".kubectl(");
}

/** Without `kubectl`, the cases that run it are left out. */
export async function expectParity(suite: string, tenant: TenantAccess, kubectl?: string): Promise<void> {
  const flags = ["--kubeconfig", kubeconfigOf(tenant), ...(kubectl ? [] : ["--no-kubectl"])];
  const args = [join(ROOT, "test/parity/parity.mjs"), "check", suite, ...flags];
  const { code, stdout, stderr } = await run(process.execPath, args, { env: { KUBECTL: kubectl } });
  expect(code, stdout + stderr).toBe(0);
}
