import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { run } from "../support/process.ts";
import { kubeconfigOf, newTenant, scratchDir } from "../support/server.ts";
import { tool } from "../support/tools.ts";

let flags: string[];

beforeAll(async () => {
  flags = ["--kubeconfig", kubeconfigOf(await newTenant()), "--cache-dir", scratchDir()];
});

async function kubectl(...args: string[]) {
  const { stdout, stderr } = await run(tool("kubectl"), [...flags, ...args]);
  return stdout + stderr;
}

function applyList(...items: object[]) {
  const file = join(scratchDir(), "list.json");
  writeFileSync(file, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  return kubectl("apply", "-f", file);
}

test.each(["plaintext", "plaintext-openapiv2"])("kubectl explain works with -o %s", async (output) => {
  expect(await kubectl("explain", "deployment.spec.replicas", "-o", output)).toContain("Number of desired pods");
  expect(await kubectl("explain", "deployment", "--recursive", "-o", output)).toMatch(/containerPort\s+<integer>/);
});

test("kubectl validates a List against v2, which it reads as protobuf", async () => {
  const configMap = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } };
  expect(await applyList({ ...configMap, data: { k: "v" } })).toBe("configmap/a created\n");
  expect(await applyList({ ...configMap, dta: {} })).toContain('ValidationError(ConfigMap): unknown field "dta"');
});
