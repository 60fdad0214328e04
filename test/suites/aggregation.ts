// What holds for aggregation on edgeplane and on kube-apiserver alike.
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import type { Api, Body } from "../support/api.ts";
import { API_SERVICES, extensionServer } from "../support/extension-server.ts";

const AGGREGATED = { accept: "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList" };
const SERVICES = "/api/v1/namespaces/default/services";

export async function discovered(api: Api, group: string, freshness: string): Promise<Body> {
  const read = async () =>
    (await api.get("/apis", AGGREGATED)).body.items.find(({ metadata }: Body) => metadata.name === group)?.versions[0];
  await expect.poll(async () => (await read())?.freshness, { timeout: 30_000, interval: 200 }).toBe(freshness);
  return read();
}

export function describeAggregation(open: () => Api | Promise<Api>): void {
  async function started(name: string) {
    const [api, backend] = [await open(), await extensionServer(name)];
    onTestFinished(async () => {
      await api.delete(backend.path);
      backend[Symbol.dispose]();
    });
    return { api, backend };
  }

  async function registered(name: string) {
    const { api, backend } = await started(name);
    await backend.register(api);
    return { api, backend };
  }

  describe("aggregation", () => {
    test("requests reach the backend, and its answers the client", async () => {
      const { api, backend } = await registered("plain");
      const made = await api.create(backend.collection, { metadata: { name: "a" }, spec: { size: 1 } });
      expect((await api.get(`${backend.collection}/a`)).body).toEqual(made);
      expect((await api.get(`${backend.collection}/b`)).status).toBe(404);
      const path = `${backend.collection}/a%20b/echo?x=1%262&y=3`;
      const body = "é".repeat(500_000);
      const { body: echoed } = await api.post(path, body);
      expect([echoed.method, echoed.url, echoed.body === body]).toEqual(["POST", path, true]);

      await api.delete(backend.path);
      await api.until(backend.collection, ({ status }) => status === 404);
    });

    test("the backend learns who calls from the server alone", async () => {
      const { api, backend } = await registered("who");
      const { headers } = (
        await api.get(`${backend.collection}/a/echo`, {
          "impersonate-user": "jane",
          "impersonate-group": "system:masters",
          "impersonate-extra-acme.com%2fteam": "red",
          "x-remote-user": "root",
          "x-remote-group": "wheel",
          "x-remote-extra-scope": "all",
          "x-mine": "kept",
        })
      ).body;
      expect(headers).toMatchObject({
        "x-remote-user": ["jane"],
        "x-remote-group": ["system:masters", "system:authenticated"],
        "x-remote-extra-acme.com%2fteam": ["red"],
        "x-mine": ["kept"],
      });
      expect(
        Object.keys(headers).filter((name) => /^(authorization|impersonate|x-remote-extra-scope)/.test(name)),
      ).toEqual([]);
    });

    test("a request that RBAC refuses never reaches the backend", async () => {
      const { api, backend } = await registered("refused");
      expect((await api.get(`${backend.collection}/a/echo`, { "impersonate-user": "jane" })).status).toBe(403);
      expect(backend.seen.filter(({ url }) => url.endsWith("/echo"))).toEqual([]);
    });

    test("a watch delivers each event as it happens, and ends at the backend when its client leaves", async () => {
      const { api, backend } = await registered("watched");
      const watch = await api.watch(`${backend.collection}?watch=1`);
      for (const name of ["a", "b"]) {
        await api.create(backend.collection, { metadata: { name } });
        expect((await watch.next())?.object.metadata.name).toBe(name);
      }
      watch.close();
      // That a client has left may show only at a write.
      const afterWrite = () =>
        api.create(backend.collection, { metadata: { name: "c" } }).then(() => backend.watches.size);
      await expect.poll(afterWrite, { timeout: 10_000 }).toBe(0);
    });

    test("a WebSocket carries text, bytes and its closing code, but not its token", async () => {
      const { api, backend } = await registered("socket");
      const token = `base64url.bearer.authorization.k8s.io.${Buffer.from(api.token).toString("base64url")}`;
      const socket = new WebSocket(`${api.url}${backend.collection}/a/echo`, [token, "v1.widgets"]);
      await once(socket, "open");
      expect(socket.protocol).toBe("v1.widgets");
      expect(backend.seen.findLast(({ headers }) => headers.upgrade)?.headers["sec-websocket-protocol"]).toEqual([
        "v1.widgets",
      ]);
      for (const message of ["text", Buffer.of(0, 255)]) {
        socket.send(message);
        expect(await once(socket, "message")).toEqual([Buffer.from(message), typeof message !== "string"]);
      }
      socket.send("bye");
      expect(await once(socket, "close")).toEqual([4000, Buffer.from("asked")]);
    });

    test("discovery has the group, by its priority, in both forms", async () => {
      const { api, backend } = await registered("found");
      const { group, apiVersion } = backend;
      const { groups } = (await api.get("/apis")).body;
      expect(groups.slice(0, 3).map(({ name }: Body) => name)).toEqual(["apiregistration.k8s.io", group, "apps"]);
      expect((await api.get(`/apis/${group}`)).body.preferredVersion).toEqual({
        groupVersion: apiVersion,
        version: "v1",
      });
      expect((await api.get(`/apis/${apiVersion}`)).body).toEqual(backend.documents[`/apis/${apiVersion}`]);
      expect((await discovered(api, group, "Current")).resources).toEqual([
        {
          resource: "widgets",
          responseKind: { group: "", version: "", kind: "Widget" },
          scope: "Namespaced",
          singularResource: "widget",
          verbs: ["create", "delete", "get", "list", "watch"],
          shortNames: ["wg"],
          subresources: [
            { subresource: "echo", responseKind: { group: "", version: "", kind: "Echo" }, verbs: ["get", "create"] },
          ],
        },
      ]);
    });

    test("OpenAPI has the backend's schemas", async () => {
      const { api, backend } = await registered("described");
      const { group, apiVersion } = backend;
      const v2 = (await api.until("/openapi/v2", ({ body }) => body.definitions?.[`${group}.Widget`])).body;
      expect(v2.definitions).toHaveProperty([`${group}.WidgetSpec`]);
      expect(v2.definitions).toHaveProperty(["io.k8s.api.core.v1.Pod"]);
      expect(v2.paths).toHaveProperty([`/apis/${apiVersion}/widgets`]);
      expect(v2.paths).not.toHaveProperty(["/api/v1/intruders"]);
      const index = async () => (await (await api.fetch("/openapi/v3")).json()).paths;
      await expect.poll(index, { timeout: 30_000 }).toHaveProperty([`apis/${apiVersion}`]);
      const paths = await index();
      const v3 = (await api.get(paths[`apis/${apiVersion}`].serverRelativeURL)).body;
      expect(v3.components.schemas).toHaveProperty([`${group}.Widget`]);
    });

    test("a dead backend is a 503 and stale in discovery, until it is back", async () => {
      const { api, backend } = await started("dead");
      backend.state.mode = "failing";
      await api.create(API_SERVICES, backend.apiService);
      await backend.until(api, "ServiceNotFound");
      await api.create(SERVICES, backend.service);
      await backend.until(api, "FailedDiscoveryCheck");
      await api.until(backend.collection, ({ status }) => status === 503);
      await discovered(api, backend.group, "Stale");
      await discovered(api, "apps", "Current");
      const table = await api.get(backend.path, { accept: "application/json;as=Table;g=meta.k8s.io;v=v1" });
      expect(table.body.rows[0].cells.slice(1, 3)).toEqual(["default/dead", "False (FailedDiscoveryCheck)"]);

      backend.state.mode = "up";
      await backend.until(api, "Passed");
      await api.until(backend.collection, ({ status }) => status === 200);
    });

    test("a backend whose certificate is not the bundle's is not available", async () => {
      const { api, backend } = await started("untrusted");
      using other = await extensionServer("untrusted");
      await api.create(SERVICES, backend.service);
      await api.create(API_SERVICES, {
        ...backend.apiService,
        spec: { ...backend.apiService.spec, caBundle: other.caBundle },
      });
      await api.until(backend.collection, ({ status }) => status === 503);
      expect(backend.seen.filter(({ url }) => url === backend.collection)).toEqual([]);
    });

    test("an APIService comes ahead of a CRD, which is served again once it is gone", async () => {
      const { api, backend } = await registered("shadow");
      const { group } = backend;
      await api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
        metadata: { name: `widgets.${group}` },
        spec: {
          ...{ group, scope: "Namespaced", names: { plural: "widgets", kind: "Widget" } },
          versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
        },
      });
      await api.create(backend.collection, { metadata: { name: "remote" } });
      expect(backend.widgets.size).toBe(1);
      await api.delete(backend.path);
      await backend.until(api, "Local");
      await api.until(backend.collection, ({ body }) => body.items?.length === 0);
    });

    test("deleting a namespace deletes what the backend holds in it", async () => {
      const { api, backend } = await registered("swept");
      await discovered(api, backend.group, "Current");
      await api.create("/api/v1/namespaces", { metadata: { name: "swept" } });
      for (const namespace of ["swept", "default"])
        await api.create(`/apis/${backend.apiVersion}/namespaces/${namespace}/widgets`, { metadata: { name: "a" } });
      await api.delete("/api/v1/namespaces/swept");
      await api.until("/api/v1/namespaces/swept", ({ status }) => status === 404);
      expect([...backend.widgets.keys()]).toEqual(["default/a"]);
    });
  });
}
