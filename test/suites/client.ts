import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import {
  apiextensions,
  apps,
  Client,
  type ClientOptions,
  controller,
  coordination,
  core,
  customResource,
  EventRecorder,
  hasReason,
  Informers,
  type KubeObject,
  retryOnConflict,
  type WatchEvent,
  whileLeading,
} from "../../client/index.ts";
import { connect, loadContext, optionsFor } from "../../client/node/index.ts";

export const eventually = <T>(check: () => T | Promise<T>): Promise<T> =>
  vi.waitFor(check, { timeout: 45_000, interval: 50 });

/** Aborts when the test ends. */
export function lifetime(): AbortController {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  return stop;
}

export async function newNamespace(client: Client): Promise<string> {
  const { metadata } = await client.resource(core.namespaces).create({ metadata: { generateName: "client-" } });
  return metadata.name ?? "";
}

const named = (name: string, data: Record<string, string> = {}) => ({ metadata: { name }, data });
const namesOf = (items: { metadata: { name?: string } }[]) => items.map(({ metadata }) => metadata.name);
const web = {
  metadata: { name: "web" },
  spec: {
    selector: { matchLabels: { app: "web" } },
    template: { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "a", image: "a" }] } },
  },
};

async function next<T>(events: AsyncGenerator<WatchEvent<T>>): Promise<WatchEvent<T>> {
  return (await events.next()).value;
}

/** What the client must do on any Kubernetes API server. */
export function describeClient(kubeconfigOf: () => string | Promise<string>): void {
  let kubeconfig: string;
  beforeAll(async () => {
    kubeconfig = await kubeconfigOf();
  });

  /** In a namespace of its own. */
  async function setUp(options: Partial<ClientOptions> = {}) {
    const namespace = await newNamespace(connect({ kubeconfig }));
    const client = connect({ kubeconfig, namespace, ...options });
    return { client, namespace, maps: client.resource(core.configMaps, namespace) };
  }

  /** A client whose connections can be cut. */
  function onCable(namespace: string) {
    const options = optionsFor(loadContext({ kubeconfig }));
    let cable = new AbortController();
    const fetch = (request: Request) =>
      options.fetch?.(
        new Request(request, { signal: AbortSignal.any([request.signal, cable.signal]) }),
      ) as Promise<Response>;
    return {
      client: new Client({ ...options, namespace, fetch }),
      cut: () => cable.abort(),
      mend: () => {
        cable = new AbortController();
      },
    };
  }

  describe("verbs", () => {
    test("creates, reads, updates and deletes", async () => {
      const { maps } = await setUp();
      const created = await maps.create(named("a", { k: "1" }));
      expect(await maps.get("a")).toEqual(created);
      expect((await maps.list()).items).toContainEqual(created);
      expect((await maps.update({ ...created, data: { k: "2" } })).data).toEqual({ k: "2" });
      await maps.delete(created);
      expect(await maps.getOrUndefined("a")).toBeUndefined();
    });

    test("refusals can be told apart", async () => {
      const { maps } = await setUp();
      const created = await maps.create(named("a"));
      await maps.update({ ...created, data: { k: "1" } });
      await expect(maps.create(named("a"))).rejects.toMatchObject({ code: 409, reason: "AlreadyExists" });
      await expect(maps.update(created)).rejects.toMatchObject({ code: 409, reason: "Conflict" });
      await expect(maps.delete("a", { preconditions: { uid: "other" } })).rejects.toMatchObject({ reason: "Conflict" });
      await expect(maps.create(named("A"))).rejects.toMatchObject({
        details: { causes: [{ field: "metadata.name" }] },
      });
      const stranger = connect({ kubeconfig, token: "wrong" }).resource(core.configMaps);
      expect(hasReason(await stranger.list().catch((error) => error), "Unauthorized")).toBe(true);
    });

    test("a dry run changes nothing", async () => {
      const { maps } = await setUp();
      await maps.create(named("a"), { dryRun: true });
      await maps.create(named("a"));
      await maps.delete("a", { dryRun: true });
      expect(await maps.getOrUndefined("a")).toBeDefined();
    });

    test("pages show one revision", async () => {
      const { maps } = await setUp();
      for (const name of "abcde") await maps.create({ metadata: { name, labels: { paged: "yes" } } });
      const seen = [];
      for await (const { metadata } of maps.all({ limit: 2, labelSelector: { matchLabels: { paged: "yes" } } })) {
        if (seen.push(metadata.name) === 1) await maps.deleteCollection({ labelSelector: "paged" });
      }
      expect(seen).toEqual([..."abcde"]);
      expect((await maps.list({ labelSelector: "paged" })).items).toEqual([]);
    });

    test("applies, and takes a field over only by force", async () => {
      const { maps } = await setUp({ fieldManager: "one" });
      expect((await maps.apply(named("a", { k: "1" }))).metadata.managedFields?.[0]?.manager).toBe("one");
      const rival = named("a", { k: "2" });
      await expect(maps.apply(rival, { fieldManager: "two" })).rejects.toMatchObject({ reason: "Conflict" });
      expect((await maps.apply(rival, { fieldManager: "two", force: true })).data).toEqual({ k: "2" });
    });

    test("patches in three ways, and reaches subresources", async () => {
      const { client } = await setUp();
      const deployments = client.resource(apps.deployments);
      await deployments.create(web);
      await deployments.mergePatch("web", { spec: { replicas: 2 } });
      await deployments.jsonPatch("web", [{ op: "add", path: "/spec/paused", value: true }]);
      const sidecar = { spec: { template: { spec: { containers: [{ name: "b", image: "b" }] } } } };
      const patched = await deployments.strategicMergePatch("web", sidecar);
      expect(patched.spec).toMatchObject({ replicas: 2, paused: true });
      expect(patched.spec.template.spec.containers).toHaveLength(2);
      await deployments.updateStatus({ ...patched, status: { replicas: 1 } });
      expect(await deployments.subresource("web", "scale")).toMatchObject({ kind: "Scale", status: { replicas: 1 } });
    });

    test("keeps 64-bit integers exact", async () => {
      const { client } = await setUp();
      const revisions = client.resource(apps.controllerRevisions);
      await revisions.create({ metadata: { name: "a" }, data: {}, revision: 2n ** 63n - 1n });
      expect((await revisions.get("a")).revision).toBe(2n ** 63n - 1n);
    });

    test("reads Tables and bare metadata", async () => {
      const { maps } = await setUp();
      await maps.create(named("a", { k: "1" }));
      const only = { fieldSelector: "metadata.name=a" };
      expect((await maps.table(only)).rows?.[0]?.cells?.slice(0, 2)).toEqual(["a", 1]);
      expect((await maps.listMetadata(only)).items).toEqual([await maps.getMetadata("a")]);
      expect(await maps.getMetadata("a")).not.toHaveProperty("data");
    });

    test("no increment is lost when conflicts are retried", async () => {
      const { maps } = await setUp();
      await maps.create(named("a", { n: "0" }));
      const increment = async () => {
        const map = await maps.get("a");
        await maps.update({ ...map, data: { n: String(Number(map.data?.n) + 1) } });
      };
      await Promise.all(Array.from({ length: 6 }, () => retryOnConflict(increment)));
      expect((await maps.get("a")).data).toEqual({ n: "6" });
    });
  });

  describe("discovery", () => {
    test("maps kinds and kubectl's names to resources", async () => {
      const client = connect({ kubeconfig });
      for (const name of ["deploy", "Deployment", "deployments.apps", "deployments.v1.apps"])
        expect(await client.resourceNamed(name)).toMatchObject(apps.deployments);
      expect(await client.resourceNamed("events")).toMatchObject(core.events);
      expect(await client.resourceNamed("hpa")).toMatchObject({ version: "v2" });
      expect(await client.resourceForKind("autoscaling/v1", "HorizontalPodAutoscaler")).toMatchObject({
        version: "v1",
      });
      await expect(client.resourceNamed("nothing")).rejects.toMatchObject({ reason: "NoMatch" });
    });

    test("finds a custom kind that is newer than its cache", async () => {
      const { client } = await setUp();
      await client.discover();
      const group = `${randomUUID()}.example.com`;
      const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
      const versions = [{ name: "v1", served: true, storage: true, schema }];
      await client.resource(apiextensions.customResourceDefinitions).create({
        metadata: { name: `cats.${group}` },
        spec: { group, scope: "Namespaced", names: { kind: "Cat", plural: "cats" }, versions },
      });
      const cats = customResource<KubeObject & { lives: number }>({
        apiVersion: `${group}/v1`,
        kind: "Cat",
        plural: "cats",
      });
      expect(await eventually(() => client.resourceForKind(`${group}/v1`, "Cat"))).toMatchObject(cats);
      expect((await client.resource(cats).create({ metadata: { name: "tom" }, lives: 9 })).lives).toBe(9);
    });
  });

  describe.each(["http", "websocket"] as const)("a watch over %s", (watchOver) => {
    const fieldSelector = "metadata.name!=kube-root-ca.crt";

    test("gives what exists, then each change, and ends at its signal", async () => {
      const { maps } = await setUp({ watchOver });
      await maps.create(named("a"));
      const stop = lifetime();
      const events = maps.watch({ fieldSelector, signal: stop.signal });
      expect(await next(events)).toMatchObject({ type: "SYNC", items: [{ metadata: { name: "a" } }] });
      const data = { k: "é☃\n".repeat(40_000) };
      await maps.create(named("b", data));
      await maps.mergePatch("a", { data: { k: "1" } });
      await maps.delete("a");
      expect(await next(events)).toMatchObject({ type: "ADDED", object: { data } });
      expect(await next(events)).toMatchObject({ type: "MODIFIED", object: { data: { k: "1" } } });
      expect(await next(events)).toMatchObject({ type: "DELETED" });
      const last = events.next();
      stop.abort();
      expect(await last).toMatchObject({ done: true });
    });

    test("resumes after the server's timeout without a gap or a repeat", async () => {
      const { namespace, maps } = await setUp();
      const options = optionsFor(loadContext({ kubeconfig }));
      const [fetch, openSocket] = [vi.fn(options.fetch), vi.fn(options.openSocket)];
      const watched = new Client({ ...options, watchOver, fetch, openSocket }).resource(core.configMaps, namespace);
      const { metadata } = await maps.create(named("a"));
      const { resourceVersion } = metadata;
      const events = watched.watch({ fieldSelector, resourceVersion, timeoutSeconds: 1, signal: lifetime().signal });
      await maps.create(named("b"));
      expect(await next(events)).toMatchObject({ type: "ADDED", object: { metadata: { name: "b" } } });
      const pending = next(events);
      await eventually(() => expect((watchOver === "http" ? fetch : openSocket).mock.calls.length).toBeGreaterThan(1));
      await maps.create(named("c"));
      expect(await pending).toMatchObject({ type: "ADDED", object: { metadata: { name: "c" } } });
    });

    test("follows Tables and bare metadata", async () => {
      const { maps } = await setUp({ watchOver });
      const options = { fieldSelector, signal: lifetime().signal };
      const [rows, metadata] = [maps.watchTable(options), maps.watchMetadata(options)];
      expect(await next(rows)).toMatchObject({
        items: [],
        columns: [{ name: "Name" }, { name: "Data" }, { name: "Age" }],
      });
      await next(metadata);
      await maps.create(named("a", { k: "1" }));
      expect(await next(rows)).toMatchObject({
        object: { metadata: { name: "a" }, cells: ["a", 1, expect.any(String)] },
      });
      expect(await next(metadata)).toMatchObject({ type: "ADDED", object: { kind: "PartialObjectMetadata" } });
    });

    test("throws a refusal", async () => {
      const maps = connect({ kubeconfig, watchOver, token: "wrong" }).resource(core.configMaps);
      await expect(maps.watch({ resourceVersion: "1" }).next()).rejects.toMatchObject({ reason: "Unauthorized" });
    });
  });

  describe("the controller runtime", () => {
    test("a shared informer catches up after its connection is cut", async () => {
      const { namespace, maps } = await setUp();
      const { client, cut, mend } = onCable(namespace);
      const informers = new Informers(client, lifetime().signal, { onError: () => {} });
      const informer = informers.for(core.configMaps, { namespace });
      expect(informers.for(core.configMaps, { namespace })).toBe(informer);
      const byColour = informer.lister.index(({ data }) => [data?.colour]);
      await maps.create(named("a", { colour: "red" }));
      await eventually(() => expect(namesOf(byColour("red"))).toEqual(["a"]));
      cut();
      await eventually(() => expect(informer.state).toBe("reconnecting"));
      await maps.mergePatch("a", { data: { colour: "blue" } });
      mend();
      await eventually(() => expect(namesOf(byColour("blue"))).toEqual(["a"]));
      expect([byColour("red"), informer.state]).toEqual([[], "live"]);
    });

    test("a leader that is cut off stops before its rival starts", async () => {
      const { client, namespace } = await setUp();
      const first = onCable(namespace);
      const log: string[] = [];
      const stand = (through: Client, identity: string, signal: AbortSignal) => {
        const lead = async (term: AbortSignal) => {
          log.push(`${identity} starts`);
          await new Promise((resolve) => term.addEventListener("abort", resolve));
          log.push(`${identity} stops`);
        };
        return whileLeading(through, { name: "boss", identity, leaseSeconds: 4, onError: () => {} }, lead, signal);
      };
      const stop = lifetime();
      const running = [stand(first.client, "a", stop.signal)];
      await eventually(() => expect(log).toEqual(["a starts"]));
      running.push(stand(client, "b", stop.signal));
      first.cut();
      await eventually(() => expect(log).toEqual(["a starts", "a stops", "b starts"]));
      stop.abort();
      await Promise.all(running);
      const { spec } = await client.resource(coordination.leases).get("boss");
      expect([spec.holderIdentity, spec.leaseTransitions]).toEqual([undefined, 1]);
    });

    test("repeated Events fold into one, which comes back if it expired", async () => {
      const { client, namespace, maps } = await setUp();
      const [map, events] = [await maps.create(named("a")), client.resource(core.events, namespace)];
      const recorder = new EventRecorder(client, "test");
      const record = () => recorder.record(map, "Warning", "Odd", "It is odd");
      await Promise.all([record(), record()]);
      await record();
      const involvedObject = { kind: "ConfigMap", uid: map.metadata.uid };
      expect((await events.list()).items).toMatchObject([{ count: 3, reason: "Odd", involvedObject }]);
      await events.deleteCollection();
      await record();
      expect((await events.list()).items).toMatchObject([{ count: 4 }]);
    });

    test("a controller retries failures, restores what it owns and finalizes", async () => {
      const { client, namespace, maps } = await setUp();
      const secrets = client.resource(core.secrets, namespace);
      const [onError, finalize] = [vi.fn(), vi.fn(async () => {})];
      const stop = lifetime();
      let calls = 0;
      const running = controller({
        for: core.configMaps,
        owns: [core.secrets],
        labelSelector: "copy",
        namespace,
        onError,
        finalizer: { name: "example.com/copy", finalize },
        async reconcile({ metadata: { name }, data }, { own }) {
          if (++calls <= 2) throw new Error("not yet");
          await own(core.secrets, { metadata: { name }, data });
        },
      }).run(client, stop.signal);

      const { metadata } = await maps.create({ metadata: { name: "a", labels: { copy: "" } }, data: { k: "YQ==" } });
      const copy = await eventually(() => secrets.get("a"));
      expect(copy.metadata.ownerReferences).toMatchObject([{ uid: metadata.uid, controller: true }]);
      expect(onError).toHaveBeenCalledTimes(2);
      await secrets.delete("a");
      expect((await eventually(() => secrets.get("a"))).metadata.uid).not.toBe(copy.metadata.uid);
      await maps.delete("a");
      await eventually(async () => expect(await maps.getOrUndefined("a")).toBeUndefined());
      expect(finalize).toHaveBeenCalled();
      stop.abort();
      await running;
    });
  });
}
