import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { describeClient } from "../suites/client.ts";
import { describeOperator } from "../suites/operator.ts";
import { describeWebhooks } from "../suites/webhooks.ts";
import { Api } from "../support/api.ts";
import { ROOT, run } from "../support/process.ts";
import { tool } from "../support/tools.ts";

const folder = mkdtempSync(join(tmpdir(), "edgeplane-reference-"));
const kubeconfig = join(folder, "kubeconfig");
let port = 0;

async function succeed(program: string, args: string[]) {
  const { code, stderr } = await run(program, args);
  expect(code, stderr).toBe(0);
}

const reference = (verb: string, ...args: string[]) =>
  succeed(join(ROOT, "test/reference/reference"), [verb, folder, ...args]);

/** The port, if it can be listened on. */
async function tryPort(wanted: number) {
  const server = createServer().listen(wanted, "127.0.0.1");
  const free = await once(server, "listening").then(
    () => (server.address() as AddressInfo).port,
    () => 0,
  );
  await new Promise((resolve) => server.close(resolve));
  return free;
}

async function up() {
  await reference("up", String(port));
  await reference("controllers");
}

beforeAll(async () => {
  do port = await tryPort(0);
  while (!(await tryPort(port + 1)) || !(await tryPort(port + 2)));
  await up();
}, 300_000);

afterAll(async () => {
  await reference("down");
  rmSync(folder, { recursive: true });
});

describeClient(() => kubeconfig);
describeWebhooks(() => {
  const ca = readFileSync(join(folder, "certs/apiserver.crt"), "utf8");
  return new Api({ name: "reference", url: `https://127.0.0.1:${port}`, token: "admin-token", ca });
});
describeOperator(() => ({
  kubeconfig,
  restart: () => reference("down").then(up),
  compact: (revision) => succeed(tool("etcdctl"), [`--endpoints=127.0.0.1:${port + 1}`, "compaction", revision]),
}));
