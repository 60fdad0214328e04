import { join } from "node:path";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { COUNTERS, dateOf, USAGE_PATH } from "../../machinery/usage.ts";
import type { Api, Body } from "../support/api.ts";
import { CountingServer } from "../support/counting-server.ts";
import { TENANTS, userToken } from "../support/identity.ts";
import { configMaps, leases, named, repeat } from "../support/objects.ts";
import { edgeplane } from "../support/process.ts";
import { newTenant, privateServer, rootTenant, scratchDir } from "../support/server.ts";

const DAY_MS = 86_400_000;

const cli = (line: string, kubeconfig = inject("server").kubeconfig) =>
  edgeplane(line.split(" "), { env: { KUBECONFIG: kubeconfig } });

async function usageOf(root: Api, name: string, query = ""): Promise<Body> {
  const items = [];
  let token = "";
  do {
    const { status, body } = await root.get(`${USAGE_PATH}?tenant=${name}&continue=${token}${query}`);
    expect(status, body.message).toBe(200);
    items.push(...body.items);
    token = body.metadata.continue;
  } while (token);
  return items[0];
}

describe("usage", () => {
  test("counts a tenant's requests and watches exactly, and none of a stranger's", async () => {
    const api = await newTenant();
    await repeat(20, (index) => api.create(configMaps(), { ...named(`c${index}`), data: { text: "x".repeat(1000) } }));
    await api.get(`${configMaps()}/missing`);
    (await api.watch(`${configMaps()}?watch=1`)).close();
    await api.as("not a token").get(configMaps());
    await expect.poll(() => usageOf(rootTenant(), api.name)).toMatchObject({ requests: 22, watches: 1 });
    const usage = await usageOf(rootTenant(), api.name);
    expect(usage.bytes).toBeGreaterThan(20_000);
    expect(usage.rowsWritten).toBeGreaterThan(40);
    expect((await api.get("/usage")).body.requests).toBe(22);
  });

  test("goes on through a restore, and has the last requests before a deletion", async () => {
    const [root, api] = [rootTenant(), await newTenant()];
    await api.create(leases(), named("l"));
    await repeat(9, (index) => api.create(configMaps(), named(`c${index}`)));
    const file = join(scratchDir(), "snapshot");
    expect((await cli(`backup ${api.name} ${file}`)).code).toBe(0);
    const before = await usageOf(root, api.name);
    expect(before.work).toBeGreaterThan(0);
    await repeat(5, () => api.get(configMaps()));
    const restored = await cli(`restore ${api.name} ${file}`);
    expect(restored.code, restored.stderr).toBe(0);
    const after = await usageOf(root, api.name);
    const { body: told } = await root.get(`${TENANTS}/${api.name}/usage`);
    expect(after).toMatchObject({ uid: before.uid, requests: 15 });
    expect(after.bytes / told.bytes).toBeCloseTo(1, 0);
    expect(told.requests).toBe(15);
    expect(after.rowsWritten).toBeGreaterThan(before.rowsWritten);

    await repeat(5, () => api.get(configMaps()));
    await root.delete(`${TENANTS}/${api.name}`);
    await expect
      .poll(() => usageOf(root, api.name), { timeout: 20_000 })
      .toMatchObject({ requests: 20, bytes: 0, deletedAt: expect.any(String) });
  });

  test("is only for those whom root lets read it, and says what is wrong with a question", async () => {
    const root = rootTenant();
    expect((await (await newTenant()).get(USAGE_PATH)).status).toBe(404);
    expect((await root.as(await userToken(root, "ann")).get(USAGE_PATH)).status).toBe(403);
    for (const query of [
      "from=2027-02-30",
      "to=yesterday",
      "from=2027-01-02&to=2027-01-01",
      "daily=true",
      "daily=true&from=1970-01-01",
      "month=1",
    ])
      expect((await root.get(`${USAGE_PATH}?${query}`)).status, query).toBe(400);
    for (const query of [
      "from=0001-01-01",
      "from=9999-12-31&daily=true",
      "to=9999-12-31",
      "to=1970-01-01",
      "continue=%00",
    ])
      expect((await root.get(`${USAGE_PATH}?${query}`)).status, query).toBe(200);
  });

  test("is kept by the day, across months, for idle tenants and past a deletion, and reading it wakes none", async () => {
    const server = await CountingServer.start(scratchDir());
    onTestFinished(() => server.stop());
    const root = server.root.api;
    const [busy, idle] = [await server.newTenant(), await server.newTenant()];
    await busy.api.create(leases(), named("l"));
    await idle.api.create(configMaps(), { ...named("c"), data: { text: "x".repeat(100_000) } });
    await server.passHours();
    const from = dateOf(Date.now() - DAY_MS);
    const first = await usageOf(root, busy.api.name);
    const { body: told } = await busy.api.get("/usage");
    expect(first).toMatchObject({ requests: 1, bytes: told.bytes });
    expect(told.rowsWritten - first.rowsWritten).toBeLessThan(5);

    await usageOf(root, busy.api.name);
    await server.pass(DAY_MS / 2);
    const asleep = await server.billOf(idle, async () => {
      await server.pass(70 * DAY_MS);
      await usageOf(root, idle.api.name);
    });
    expect(asleep).toMatchObject({ calls: [], wakeUps: 0 });

    await repeat(5, () => busy.api.get(configMaps()));
    const { days, ...period } = await usageOf(root, busy.api.name, `&from=${from}&daily=true`);
    expect(period).toMatchObject({ requests: 7 });
    expect(days.at(-1).requests).toBe(5);
    for (const counter of COUNTERS)
      expect(days.reduce((sum: number, day: Body) => sum + day[counter], 0)).toBe(period[counter]);
    const middle = dateOf(Date.now() + 40 * DAY_MS);
    for (const { api } of [busy, idle]) {
      const day = await usageOf(root, api.name, `&from=${middle}&to=${middle}`);
      expect(day.requests).toBe(0);
      expect(Math.abs(day.byteHours - 24 * day.bytes)).toBeLessThanOrEqual(1);
    }

    await root.delete(`${TENANTS}/${idle.api.name}`);
    await expect.poll(async () => (await usageOf(root, idle.api.name)).deletedAt, { timeout: 20_000 }).toBeDefined();
    const last = await usageOf(root, idle.api.name);
    expect(last).toMatchObject({ uid: idle.id, requests: 1, bytes: 0 });
    expect(last.byteHours).toBeGreaterThan(100_000 * 70 * 24);
    await server.pass(3 * DAY_MS);
    expect(await usageOf(root, idle.api.name)).toEqual(last);
  });

  test("is ranked by `edgeplane usage`, with what a server had seen when it stopped", async () => {
    const dataDir = scratchDir();
    const before = await privateServer({ dataDir });
    const tenants = [await before.newTenant(), await before.newTenant(), await before.newTenant()];
    for (const [index, api] of tenants.entries()) await repeat(50 * index, () => api.get(configMaps()));
    await before.stop();
    await using server = await privateServer({ dataDir });
    const [unused, some, most] = tenants.map(({ name }) => name);

    const { items } = JSON.parse((await cli("usage -o json --month this", server.kubeconfig)).stdout);
    expect(items.slice(0, 2)).toMatchObject([
      { name: most, requests: 100 },
      { name: some, requests: 50 },
    ]);
    expect(items).toContainEqual(expect.objectContaining({ name: unused, requests: 0 }));
    const csv = (await cli("usage -o csv --limit 1", server.kubeconfig)).stdout.trim().split("\n");
    expect(csv).toEqual([
      "tenant,uid,requests,work,rowsWritten,watches,byteHours,bytes,objects,deletedAt",
      expect.stringMatching(`^${most},[-\\da-f]+,100(,\\d+){6},$`),
    ]);
    const daily = await cli(`usage --daily --tenant ${some}`, server.kubeconfig);
    expect(daily.stdout).toMatch(new RegExp(`^TENANT +DATE +REQUESTS[^]*\\n${some} +[-\\d]{10} +50 `));
    for (const flags of ["--month 13", "--sort colour", "--from 2027-1-1", "--month this --to 2027-01-01"])
      expect((await cli(`usage ${flags}`)).code, flags).toBe(2);
  });
});
