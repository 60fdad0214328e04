import type { IncomingMessage, ServerResponse } from "node:http";
import type { TLSSocket } from "node:tls";
import { WebSocketServer } from "ws";
import type { Api, Body } from "./api.ts";
import { httpsServer } from "./https.ts";

export const API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices";

export type Seen = { method?: string; url: string; headers: NodeJS.Dict<string[]>; client?: unknown; body: string };

const VERBS = ["create", "delete", "get", "list", "watch"];
const RESOURCES = [
  { name: "widgets", singularName: "widget", namespaced: true, kind: "Widget", verbs: VERBS, shortNames: ["wg"] },
  { name: "widgets/echo", singularName: "", namespaced: true, kind: "Echo", verbs: ["get", "create"] },
];

function documentsOf(group: string): Record<string, object> {
  const info = { title: "widgets", version: "v1" };
  const kind = { type: "object", "x-kubernetes-group-version-kind": [{ group, version: "v1", kind: "Widget" }] };
  const [widget, spec] = [`${group}.Widget`, `${group}.WidgetSpec`];
  const list = {
    operationId: `list ${group}`,
    responses: { 200: { description: "OK", schema: { $ref: `#/definitions/${widget}` } } },
  };
  return {
    [`/apis/${group}/v1`]: {
      kind: "APIResourceList",
      apiVersion: "v1",
      groupVersion: `${group}/v1`,
      resources: RESOURCES,
    },
    "/openapi/v2": {
      swagger: "2.0",
      info,
      paths: { [`/apis/${group}/v1/widgets`]: { get: list }, "/api/v1/intruders": {} },
      definitions: {
        [widget]: { ...kind, properties: { spec: { $ref: `#/definitions/${spec}` } } },
        [spec]: { type: "object", properties: { size: { type: "integer" } } },
      },
    },
    "/openapi/v3": { paths: { [`apis/${group}/v1`]: { serverRelativeURL: `/openapi/v3/apis/${group}/v1` } } },
    [`/openapi/v3/apis/${group}/v1`]: {
      openapi: "3.0.0",
      info,
      paths: {},
      components: { schemas: { [widget]: kind } },
    },
  };
}

/** An extension API server for `group/v1`, to be reached as the service `default/NAME`. Paths ending in `/echo` echo. */
export async function extensionServer(name: string, group = `${name}.example.com`) {
  const apiVersion = `${group}/v1`;
  const documents = documentsOf(group);
  const widgets = new Map<string, Body>();
  const watches = new Set<ServerResponse>();
  const seen: Seen[] = [];
  const state = { mode: "up" as "up" | "failing" | "silent" };

  function note(request: IncomingMessage, body = ""): Seen {
    const { method, url = "", headersDistinct: headers, socket } = request;
    const one = { method, url, headers, client: (socket as TLSSocket).getPeerCertificate()?.subject?.CN, body };
    seen.push(one);
    return one;
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const noted = note(request, Buffer.concat(await request.toArray().catch(() => [])).toString());
    const { pathname, searchParams } = new URL(noted.url, "https://backend");
    const json = (status: number, body: unknown) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (state.mode !== "up") return state.mode === "failing" && json(500, {});
    if (documents[pathname]) return json(200, documents[pathname]);
    if (pathname.endsWith("/echo")) return json(200, noted);
    if (pathname.endsWith("/page"))
      return response.writeHead(200, Object.fromEntries(searchParams)).end("<script>alert(1)</script>");
    if (searchParams.has("watch") || searchParams.has("follow")) {
      watches.add(response.on("close", () => watches.delete(response)));
      return response.writeHead(200, { "content-type": "application/json" }).flushHeaders();
    }
    const [, namespace, widget] = /\/namespaces\/([^/]+)\/widgets(?:\/([^/]+))?$/.exec(pathname) ?? [];
    if (namespace && request.method === "POST") {
      const { metadata, ...rest } = JSON.parse(noted.body);
      const object = { apiVersion, kind: "Widget", ...rest, metadata: { ...metadata, namespace } };
      widgets.set(`${namespace}/${metadata.name}`, object);
      for (const watch of watches) watch.write(`${JSON.stringify({ type: "ADDED", object })}\n`);
      return json(201, object);
    }
    if (!widget && request.method === "DELETE") return json(405, {});
    if (!widget && pathname.endsWith("/widgets")) {
      const items = [...widgets.values()].filter(({ metadata }) => !namespace || metadata.namespace === namespace);
      return json(200, { apiVersion, kind: "WidgetList", metadata: { resourceVersion: "1" }, items });
    }
    const found = widgets.get(`${namespace}/${widget}`);
    if (request.method === "DELETE") widgets.delete(`${namespace}/${widget}`);
    return found ? json(200, found) : json(404, { kind: "Status", apiVersion: "v1", reason: "NotFound", code: 404 });
  }

  const https = await httpsServer(answer, {
    hosts: [`${name}.default.svc`],
    requestCert: true,
    rejectUnauthorized: false,
  });
  const sockets = new WebSocketServer({ server: https.server }).on("connection", (socket, request) => {
    note(request);
    socket.on("message", (data, binary) =>
      String(data) === "bye" ? socket.close(4000, "asked") : socket.send(data, { binary }),
    );
  });
  const service = { metadata: { name }, spec: { type: "ExternalName", externalName: "localhost" } };
  const apiService = {
    metadata: { name: `v1.${group}` },
    spec: {
      ...{ group, version: "v1", groupPriorityMinimum: 17_900, versionPriority: 10 },
      service: { namespace: "default", name, port: https.port },
      caBundle: https.caBundle,
    },
  };
  const path = `${API_SERVICES}/v1.${group}`;

  return {
    ...{ name, group, apiVersion, documents, widgets, watches, seen, state, service, apiService, path },
    ...{ port: https.port, url: https.url, caBundle: https.caBundle },
    /** Of the widgets in `default`. */
    collection: `/apis/${apiVersion}/namespaces/default/widgets`,
    /** Waits for the condition `Available` to have a reason. */
    until: (api: Api, reason: string) => api.until(path, ({ body }) => body.status?.conditions?.[0].reason === reason),
    async register(api: Api) {
      await api.create("/api/v1/namespaces/default/services", service);
      await api.create(API_SERVICES, apiService);
      await this.until(api, "Passed");
      await api.until(`/apis/${apiVersion}`, ({ status }) => status === 200);
    },
    [Symbol.dispose]() {
      for (const socket of sockets.clients) socket.terminate();
      https[Symbol.dispose]();
    },
  };
}
