// What Cloudflare bills, counted on the server's own code: calls to stores, their wake-ups, and rows.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type CountedTenant, CountingServer } from "../support/counting-server.ts";
import { repeat } from "../support/objects.ts";
import { type Api, type Body, scratchDir } from "../support/server.ts";

const CORE = "/api/v1/namespaces/default";
const CONFIG_MAPS = `${CORE}/configmaps`;
const LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
const EVENTS = `${CORE}/events`;
const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";
const TENANTS = "/apis/tenancy.edgeplane.dev/v1/tenants";
const SECOND_MS = 1000;

let server: CountingServer;
let tenant: CountedTenant;
let owner: Body;
let names = 0;

type Kind = { path: string; fields?: object; isOwned?: boolean; expires?: boolean };

const KINDS = {
  ConfigMap: { path: CONFIG_MAPS },
  Secret: { path: `${CORE}/secrets` },
  Lease: { path: LEASES },
  Event: { path: EVENTS, fields: { involvedObject: { namespace: "default" } }, expires: true },
  "custom object": { path: WIDGETS, fields: { apiVersion: "example.com/v1", kind: "Widget" } },
  "owned object": { path: CONFIG_MAPS, isOwned: true },
  "Lease owned from another store": { path: LEASES, isOwned: true },
  ServiceAccount: { path: `${CORE}/serviceaccounts` },
  RoleBinding: {
    path: "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings",
    fields: { roleRef: { kind: "Role", name: "reader" }, subjects: [{ kind: "User", name: "ann" }] },
  },
  Service: { path: `${CORE}/services`, fields: { spec: { ports: [{ port: 80 }] } } },
} satisfies Record<string, Kind>;

function create({ path, fields, isOwned }: Kind, api: Api = tenant.api): Promise<Body> {
  const { name, uid } = owner?.metadata ?? {};
  const ownerReferences = isOwned ? [{ apiVersion: "v1", kind: "ConfigMap", name, uid, blockOwnerDeletion: true }] : [];
  return api.create(path, { metadata: { name: `n${names++}`, ownerReferences }, ...fields });
}

async function succeeds(request: Promise<{ status: number }>): Promise<void> {
  expect((await request).status).toBe(200);
}

function relabel({ path }: Kind, name: string): Promise<void> {
  return succeeds(tenant.api.patch(`${path}/${name}`, "merge", { metadata: { labels: { n: `${names++}` } } }));
}

beforeAll(async () => {
  server = await CountingServer.start(scratchDir());
  tenant = await server.newTenant();
  await tenant.api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { plural: "widgets", kind: "Widget" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
    },
  });
  await server.pass(0);
  owner = await create(KINDS.ConfigMap);
  for (const kind of Object.values<Kind>(KINDS)) if (!kind.expires) await create(kind);
  await create(KINDS.Event);
  await server.passHours();
});
afterAll(() => server.stop());

describe("calls to a store", () => {
  const callsOf = async (act: () => Promise<unknown>) => (await server.billOf(tenant, act)).calls;
  const { ServiceAccount, RoleBinding, "Lease owned from another store": ownedLease, ...plain } = KINDS;

  test.each(Object.entries<Kind>(plain))(
    "%s: one to create, get or list, two to change, and one to change again",
    async (_name, kind) => {
      const { api } = tenant;
      let object: Body;
      expect(await callsOf(async () => (object = await create(kind)))).toEqual(["commit"]);
      const { name } = object.metadata;
      const path = `${kind.path}/${name}`;
      expect(await callsOf(() => succeeds(api.get(path)))).toEqual(["read"]);
      expect(await callsOf(() => succeeds(api.get(kind.path)))).toEqual(["list"]);
      const next = { ...object, metadata: { ...object.metadata, labels: { a: "b" } } };
      expect(await callsOf(() => succeeds(api.put(path, next)))).toEqual(["read", "commit"]);
      expect(await callsOf(() => relabel(kind, name))).toEqual(["commit"]);
      expect(await callsOf(() => succeeds(api.delete(path)))).toEqual(["read", "commit"]);
    },
  );

  test.each([ServiceAccount, RoleBinding])("main tells each side store of a change to $path", async (kind) => {
    expect(await callsOf(() => create(kind))).toEqual(["commit", "announce", "announce"]);
  });

  test("a job looks for an owner that is in another store, and leaves a link there", async () => {
    expect(await callsOf(() => create(ownedLease))).toEqual(["commit", "configuration", "commit", "read"]);
  });
});

describe("rows written", () => {
  /**
   * Over the whole lives of objects that are made and deleted, with the audit trail and the later compaction. Not
   * counted: one row for each report when the trail drops it, a week later.
   */
  async function rowsPerWrite(kind: Kind, pauseMs: number): Promise<number> {
    const objects = 10;
    await server.passHours();
    const { rowsWritten } = await server.billOf(tenant, async () => {
      for (let made = 0; made < objects; made++) {
        const { metadata } = await create(kind);
        await server.pass(pauseMs);
        if (kind.expires) continue;
        await succeeds(tenant.api.delete(`${kind.path}/${metadata.name}`));
        await server.pass(pauseMs);
      }
      await server.passHours();
    });
    return rowsWritten / (2 * objects);
  }

  // A write that comes alone has a report of metrics to itself, and any job and alarm too.
  test.each<[keyof typeof KINDS, number, number]>([
    ["ConfigMap", 3.5, 4.5],
    ["Secret", 3.5, 4.5],
    ["custom object", 3.5, 4.5],
    ["Lease", 3.5, 4.5],
    ["Event", 3.5, 4.5],
    ["owned object", 4.5, 5.5],
    ["Service", 4.5, 5.5],
    ["ServiceAccount", 4.5, 9.5],
    ["RoleBinding", 4.5, 9.5],
    ["Lease owned from another store", 8.5, 9.5],
  ])("%s: at most %d a write among other writes, and %d for one alone", async (name, amongOthers, alone) => {
    expect(await rowsPerWrite(KINDS[name], 0)).toBeLessThanOrEqual(amongOthers);
    expect(await rowsPerWrite(KINDS[name], 10 * SECOND_MS)).toBeLessThanOrEqual(alone);
  });

  /** Once compaction is under way. */
  async function rowsPerSteadyUpdate(kind: Kind): Promise<number> {
    const updates = 120;
    const { metadata } = await create(kind);
    const update = async () => {
      const annotations = { n: `${names++}` };
      await succeeds(tenant.api.patch(`${kind.path}/${metadata.name}`, "merge", { metadata: { annotations } }));
      await server.pass(30 * SECOND_MS);
    };
    for (let i = 0; i < 1.5 * updates; i++) await update();
    const { rowsWritten } = await server.billOf(tenant, async () => {
      for (let i = 0; i < updates; i++) await update();
    });
    return rowsWritten / updates;
  }

  test("an object that is updated again and again takes one row for that, and one for its report", async () => {
    const rows = await rowsPerSteadyUpdate(KINDS.Lease);
    expect(rows).toBeGreaterThan(1);
    expect(rows).toBeLessThanOrEqual(2.5);
  });

  test("at most 50 for a new tenant, in its own store and in root's", async () => {
    await server.passHours();
    let id = "";
    const inRoot = await server.billOf(server.root, async () => {
      id = (await server.root.api.create(TENANTS, { metadata: { name: "fresh" } })).metadata.uid;
      await server.passHours();
    });
    const inItsOwn = (await server.pass(0))[id];
    expect(inRoot.rowsWritten + inItsOwn.rowsWritten).toBeLessThanOrEqual(50);
  });
});

test("Events expire without reading the whole table of jobs for every few", async () => {
  const events = 400;
  const crowded = await server.newTenant();
  await repeat(events, () => create(KINDS.Event, crowded.api));
  const { rowsRead } = await server.billOf(crowded, () => server.passHours());
  expect((await crowded.api.get(EVENTS)).body.items).toEqual([]);
  expect(rowsRead / events).toBeLessThan(40);
});

test("an idle tenant with open watches costs nothing", async () => {
  const watches = await Promise.all([CONFIG_MAPS, LEASES, EVENTS].map((path) => tenant.api.watch(`${path}?watch=1`)));
  await server.passHours();
  expect(await server.billOf(tenant, () => server.passHours())).toEqual({
    calls: [],
    wakeUps: 0,
    rowsWritten: 0,
    rowsRead: 0,
  });
  for (const watch of watches) watch.close();
});

test("while a watch is open, a few requests' counts wait for it, and none is lost", async () => {
  const watched = await server.newTenant();
  const requests = async () => (await watched.api.get("/usage")).body.requests;
  const before = await requests();
  await server.passHours();
  const watch = await watched.api.watch(`${CONFIG_MAPS}?watch=1&labelSelector=none&timeoutSeconds=2`);
  const meanwhile = await server.billOf(watched, async () => {
    for (let i = 0; i < 3; i++) await watched.api.get(`${CONFIG_MAPS}/absent`).then(() => server.pass(6 * SECOND_MS));
  });
  expect(meanwhile.calls).toEqual(["read", "read", "read"]);
  const atItsEnd = await server.billOf(watched, async () => {
    expect(await watch.next()).toBeUndefined();
    await server.pass(6 * SECOND_MS);
  });
  expect(atItsEnd.calls).toContain("report");
  expect((await requests()) - before).toBe(5);
});

test("a watch that is reopened while another stays open costs one call, and no row", async () => {
  const watched = await server.newTenant();
  const open = (query = "") => watched.api.watch(`${CONFIG_MAPS}?watch=1&resourceVersion=1&labelSelector=none${query}`);
  await watched.api.get(CONFIG_MAPS);
  await server.pass(60 * SECOND_MS);
  const staying = await open();
  const bill = await server.billOf(watched, async () => {
    expect(await (await open("&timeoutSeconds=1")).next()).toBeUndefined();
    await server.pass(6 * SECOND_MS);
  });
  staying.close();
  expect(bill).toMatchObject({ calls: ["fetch"], rowsWritten: 0 });
});
