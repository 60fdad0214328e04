import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { EDGEPLANE } from "../support/process.ts";
import { type Served, serve } from "../support/serve.ts";
import { privateServer, scratchDir } from "../support/server.ts";

const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const LAUNCHER = [process.execPath, EDGEPLANE, "serve"];

test.each([
  ["SIGTERM to npm start", ({ child }: Served) => child.kill("SIGTERM")],
  ["SIGTERM to its process group", ({ signalGroup }: Served) => signalGroup("SIGTERM")],
  ["Ctrl-C", ({ signalGroup }: Served) => signalGroup("SIGINT")],
])("%s ends open watches cleanly and exits 0", async (_, stop) => {
  const server = await serve(scratchDir());
  const watch = await server.api.fetch("/api/v1/namespaces/default/secrets?watch=1");
  stop(server);
  // A connection that is cut, not ended, rejects.
  expect((await watch.text()).trim()).toBe("");
  expect(await server.exited).toBe(0);
});

test.each([
  ["the process group", LAUNCHER, ({ signalGroup }: Served) => signalGroup("SIGKILL")],
  ["the launcher alone", LAUNCHER, ({ child }: Served) => child.kill("SIGKILL")],
  ["npm alone", undefined, ({ child }: Served) => child.kill("SIGKILL")],
])("after kill -9 of %s, a restart has every write and resumes a watch", async (_, command, kill) => {
  const dataDir = scratchDir();
  const first = await serve(dataDir, { command });
  const kubeconfig = readFileSync(join(dataDir, "kubeconfig"), "utf8");
  const create = (name: string) => first.api.create(CONFIG_MAPS, { metadata: { name, labels: { mine: "yes" } } });
  const { resourceVersion } = (await create("seen")).metadata;
  const written = await Promise.all(Array.from({ length: 20 }, (_, i) => create(`c${i}`)));
  kill(first);
  await first.gone;

  await serve(dataDir, { command, port: first.port });
  expect(readFileSync(join(dataDir, "kubeconfig"), "utf8")).toBe(kubeconfig);
  const watch = await first.api.watch(`${CONFIG_MAPS}?watch=1&labelSelector=mine&resourceVersion=${resourceVersion}`);
  written.sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion).push(await create("after"));
  expect(await watch.take(written.length)).toEqual(written.map((object) => ({ type: "ADDED", object })));
});

test("kill -9 leaves no key in a temporary folder", async () => {
  const TMPDIR = mkdtempSync(join(tmpdir(), "kill-"));
  onTestFinished(() => rmSync(TMPDIR, { recursive: true }));
  const server = await serve(scratchDir(), { command: LAUNCHER, env: { ...process.env, TMPDIR } });
  server.signalGroup("SIGKILL");
  await server.gone;
  const files = readdirSync(TMPDIR, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes("PRIVATE KEY"))).toEqual(
    [],
  );
});

test("a runtime that dies is started again on the same port", async () => {
  await using server = await privateServer();
  const created = await server.api.create(CONFIG_MAPS, { metadata: { name: "kept" } });
  const pid = Number(server.pid());
  process.kill(pid, "SIGKILL");
  const patience = { timeout: 30_000 };
  await vi.waitUntil(() => server.pid() !== pid, patience);
  expect((await vi.waitFor(() => server.api.get(`${CONFIG_MAPS}/kept`), patience)).body).toEqual(created);
});
