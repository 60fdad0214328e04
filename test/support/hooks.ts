// A sync hook on loopback, and the Widgets that it looks after.
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Api, Body } from "./api.ts";
import { httpsServer } from "./https.ts";

export const CONTROLLERS = "/apis/controllers.edgeplane.dev/v1/webhookcontrollers";
export const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
export const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";
export const WIDGET_RULE = { apiVersion: "example.com/v1", resource: "widgets" };
export const CONFIG_MAP_RULE = { apiVersion: "v1", resource: "configmaps" };

/** Returns the answer, or writes to `raw` itself. */
export type Sync = (request: Body, raw: ServerResponse) => unknown;

export const OPEN_SCHEMA = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

export function definition(kind = "Widget", { scope = "Namespaced", hasStatus = true } = {}): Body {
  const plural = `${kind.toLowerCase()}s`;
  const subresources = hasStatus ? { status: {} } : undefined;
  const version = { name: "v1", served: true, storage: true, subresources, schema: { openAPIV3Schema: OPEN_SCHEMA } };
  const spec = { group: "example.com", scope, names: { kind, plural }, versions: [version] };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.example.com` },
    spec,
  };
}

export function widget(name: string, spec: object = { colour: "red" }, kind = "Widget"): Body {
  return { apiVersion: "example.com/v1", kind, metadata: { name }, spec };
}

export function configMap(name: string, data: object = {}, metadata: object = {}): Body {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, ...metadata }, data };
}

/** Keeps a Widget's spec in a ConfigMap of its name, and counts its children in its status. */
export const mirror = ({ parent, children }: Body): Body => ({
  status: { generation: parent.metadata.generation, children: Object.keys(children["ConfigMap.v1"]).length },
  children: [configMap(parent.metadata.name, parent.spec)],
});

export function controllerObject(name: string, spec: object): Body {
  const defaults = { for: WIDGET_RULE, owns: [CONFIG_MAP_RULE] };
  return {
    apiVersion: "controllers.edgeplane.dev/v1",
    kind: "WebhookController",
    metadata: { name },
    spec: { ...defaults, ...spec },
  };
}

/** `sync` may be replaced at any time. The server ends with the test. */
export async function hookServer(sync: Sync = mirror) {
  const calls: (Body & { headers: IncomingHttpHeaders; text: string })[] = [];
  const backend = await httpsServer(async (incoming, raw) => {
    const body = await text(incoming).catch(() => "");
    if (!body) return;
    calls.push({ ...JSON.parse(body), headers: incoming.headers, text: body });
    const answer = await hook.sync(JSON.parse(body), raw);
    if (!raw.headersSent && !raw.destroyed) raw.end(JSON.stringify(answer));
  });
  onTestFinished(() => backend[Symbol.dispose]());
  const clientConfig = { url: `${backend.url}/sync`, caBundle: backend.caBundle };
  const hook = {
    sync,
    calls,
    clientConfig,
    register: (api: Api, spec: object = {}, name = "widgets") =>
      api.create(CONTROLLERS, controllerObject(name, { clientConfig, ...spec })),
  };
  return hook;
}

/** Waits until `mirror` has nothing left to do for a Widget. */
export async function mirrored(api: Api, name: string): Promise<Body> {
  const isSettled = ({ metadata, status }: Body) => status?.children === 1 && status.generation === metadata.generation;
  return (await api.until(`${WIDGETS}/${name}`, ({ body }) => isSettled(body))).body;
}
