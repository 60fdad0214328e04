import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { describeClient } from "../suites/client.ts";
import { describeOperator } from "../suites/operator.ts";
import { describeWebhooks } from "../suites/webhooks.ts";
import { Api } from "../support/api.ts";
import { run } from "../support/process.ts";
import { reference, referencePort } from "../support/reference.ts";
import { tool } from "../support/tools.ts";

const folder = mkdtempSync(join(tmpdir(), "edgeplane-reference-"));
const kubeconfig = join(folder, "kubeconfig");
let port = 0;

async function succeed(program: string, args: string[]) {
  const { code, stderr } = await run(program, args);
  expect(code, stderr).toBe(0);
}

async function up() {
  await reference("up", folder, String(port));
  await reference("controllers", folder);
}

beforeAll(async () => {
  port = await referencePort();
  await up();
}, 300_000);

afterAll(async () => {
  await reference("down", folder);
  rmSync(folder, { recursive: true });
});

describeClient(() => kubeconfig);
describeWebhooks(() => {
  const ca = readFileSync(join(folder, "certs/apiserver.crt"), "utf8");
  return new Api({ name: "reference", url: `https://127.0.0.1:${port}`, token: "admin-token", ca });
});
describeOperator(() => ({
  kubeconfig,
  restart: () => reference("down", folder).then(up),
  compact: (revision) => succeed(tool("etcdctl"), [`--endpoints=127.0.0.1:${port + 1}`, "compaction", revision]),
}));
