import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { FaultyServer } from "../faults/faulty-server.ts";
import type { Body } from "../support/api.ts";
import {
  CONTROLLERS,
  CRDS,
  configMap,
  definition,
  hookServer,
  mirror,
  mirrored,
  WIDGETS,
  widget,
} from "../support/hooks.ts";
import { configMaps } from "../support/objects.ts";
import { Random } from "../support/random.ts";
import { scratchDir } from "../support/server.ts";

let server: FaultyServer;
beforeAll(async () => {
  server = await FaultyServer.start(scratchDir());
});
afterAll(() => server.stop());

test("a call that a crash cut off is not repeated while the hook may still be at it", async () => {
  const { api } = await server.newTenant();
  const began: number[] = [];
  const hook = await hookServer((request) => (began.push(Date.now()) === 1 ? new Promise(() => {}) : mirror(request)));
  await api.create(CRDS, definition());
  await hook.register(api, { timeoutSeconds: 3 });
  const created = Date.now();
  await api.create(WIDGETS, widget("a"));
  await expect.poll(() => began.length, { timeout: 20_000 }).toBe(1);
  await server.kill();
  await api.patch(`${WIDGETS}/a`, "merge", { spec: { colour: "blue" } });
  await mirrored(api, "a");
  expect(began[1] - created).toBeGreaterThanOrEqual(3000);
});

test("parents converge through kills, evictions, lost answers, drift and a hook that fails", {
  timeout: 150_000,
}, async () => {
  const random = new Random(16);
  const { api, store } = await server.newTenant();
  const running = new Set<string>();
  const overlaps: string[] = [];
  const finalized = new Set<string>();
  let isFlaky = true;
  const hook = await hookServer(async ({ parent: { metadata, spec }, finalizing }, raw) => {
    if (running.has(metadata.name)) overlaps.push(metadata.name);
    running.add(metadata.name);
    await sleep(random.below(40));
    running.delete(metadata.name);
    if (isFlaky && random.oneIn(3))
      return random.pick([() => raw.writeHead(500).end(), () => raw.destroy(), () => "nonsense"])();
    if (finalizing) return { finalized: Boolean(finalized.add(metadata.uid)) };
    const children = Array.from({ length: spec.size }, (_, index) =>
      configMap(`${metadata.name}-${index}`, { text: spec.text }),
    );
    return { children, status: { generation: metadata.generation } };
  });
  await api.create(CRDS, definition());
  await hook.register(api, { finalizer: true, timeoutSeconds: 1 });

  /** The UIDs of parents that were seen with the finalizer. */
  const held = new Set<string>();
  async function disturb(): Promise<void> {
    const name = `w${random.below(8)}`;
    const spec = { size: random.below(4), text: String(random.below(1000)) };
    const { body } = await random.pick([
      () => api.post(WIDGETS, widget(name, spec)),
      () => api.post(WIDGETS, widget(name, spec)),
      () => api.patch(`${WIDGETS}/${name}`, "merge", { spec }),
      () => api.patch(`${WIDGETS}/${name}`, "merge", { spec }),
      () => api.delete(`${WIDGETS}/${name}`),
      () => api.patch(`${configMaps()}/${name}-0`, "merge", { data: { text: "drift" } }),
      () => api.delete(`${configMaps()}/${name}-1`),
    ])();
    if (body.metadata?.finalizers?.length) held.add(body.metadata.uid);
  }
  const loseAnswers = () => store().inject({ effect: "lose answer", method: "commit", times: 2 });
  for (const fault of [() => server.kill(), loseAnswers, () => store().abort(), () => server.kill(), loseAnswers]) {
    for (let step = 0; step < 30; step++) await disturb();
    await Promise.all([fault(), disturb().catch(() => {})]);
  }
  isFlaky = false;

  async function differences(): Promise<object> {
    const [parents, children] = [(await api.get(WIDGETS)).body.items, (await api.get(configMaps())).body.items];
    const wanted = parents.flatMap(({ metadata, spec }: Body) =>
      Array.from({ length: spec.size }, (_, index) => `${metadata.name}-${index} ${spec.text} ${metadata.uid}`),
    );
    const found = children
      .filter(({ metadata }: Body) => /^w\d/.test(metadata.name))
      .map(({ metadata, data }: Body) => `${metadata.name} ${data.text} ${metadata.ownerReferences[0].uid}`);
    const living = new Set(parents.map(({ metadata }: Body) => metadata.uid));
    return {
      children: [...new Set(wanted).symmetricDifference(new Set(found))],
      behind: parents.filter(
        ({ metadata, status }: Body) => metadata.deletionTimestamp || status?.generation !== metadata.generation,
      ),
      unfinalized: [...held.difference(living).difference(finalized)],
      failing: (await api.get(`${CONTROLLERS}/widgets`)).body.status.failing,
    };
  }
  await expect
    .poll(differences, { timeout: 120_000, interval: 250 })
    .toEqual({ children: [], behind: [], unfinalized: [], failing: 0 });
  expect(overlaps).toEqual([]);
  expect(finalized.size).toBeGreaterThan(0);
});
