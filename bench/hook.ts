// A kind, and a sync hook on loopback that keeps each object's spec in a ConfigMap. It checks every signature.
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { createAuthority, issueServerCertificate } from "../cli/serve/x509.ts";
import { type Client, core, customResource, type ObjectMeta, syncHandler } from "../client/index.ts";

export type Widget = { metadata: ObjectMeta; spec: Record<string, string>; status?: { observedGeneration: number } };

export const widgets = customResource<Widget>({ apiVersion: "example.com/v1", kind: "Widget", plural: "widgets" });

export const WIDGET_DEFINITION = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [
      {
        ...{ name: "v1", served: true, storage: true, subresources: { status: {} } },
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

/** Registers the hook in the client's tenant, with these further fields of the spec. It serves until the signal. */
export async function startHook(client: Client, signal: AbortSignal, spec: object = {}): Promise<void> {
  const { server, fetch } = client.options;
  const handle = syncHandler({
    ...{ name: "widgets", server, fetch, for: widgets },
    sync: ({ parent: { metadata, spec: data }, child }) => ({
      status: { observedGeneration: Number(metadata.generation) },
      children: [child(core.configMaps, { metadata: { name: `of-${metadata.name}` }, data })],
    }),
  });
  const authority = createAuthority("hook");
  const listener = createServer(issueServerCertificate(authority, ["127.0.0.1"]), async (request, response) => {
    const headers = request.headers as Record<string, string>;
    const answer = await handle(new Request("https://hook/", { method: "POST", headers, body: await text(request) }));
    response.writeHead(answer.status).end(await answer.text());
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  signal.addEventListener("abort", () => listener.close().closeAllConnections());
  const url = `https://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  await client.request("/apis/controllers.edgeplane.dev/v1/webhookcontrollers", {
    method: "POST",
    body: {
      metadata: { name: "widgets" },
      spec: {
        for: { apiVersion: widgets.apiVersion, resource: widgets.plural },
        owns: [{ apiVersion: "v1", resource: "configmaps" }],
        clientConfig: { url, caBundle: btoa(authority.cert) },
        ...spec,
      },
    },
  });
}
