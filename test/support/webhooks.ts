import { randomBytes } from "node:crypto";
import type { ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import type { Api, Body } from "./api.ts";
import { httpsServer } from "./https.ts";

export const ADMISSION = "/apis/admissionregistration.k8s.io/v1";

/** Returns fields of the review's `response`, which allows unless they say otherwise, or writes to `raw` itself. */
export type Responder = (request: Body, raw: ServerResponse) => unknown;
export type Hook = { respond?: Responder; [field: string]: unknown };

export function patching(...operations: object[]) {
  return { patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(operations)).toString("base64") };
}

export function rule(resource: string, rest: object = {}) {
  return { operations: ["*"], apiGroups: [""], apiVersions: ["v1"], resources: [resource], ...rest };
}

/** A namespace, and a TLS backend for webhooks that see only that namespace. All of it ends with the test. */
export async function webhookBench(api: Api) {
  const id = `w${randomBytes(5).toString("hex")}`;
  const responders = new Map<string, Responder | undefined>();
  const calls: { hook: string; query: string; apiVersion: string; request: Body }[] = [];
  const backend = await httpsServer(async (incoming, raw) => {
    const { apiVersion, kind, request }: Body = await json(incoming);
    const [hook = "", query = ""] = String(incoming.url).slice(1).split("?");
    if (responders.has(hook)) calls.push({ hook, query, apiVersion, request });
    const fields = responders.has(hook) ? await responders.get(hook)?.(request, raw) : { warnings: ["ready"] };
    if (raw.headersSent) return;
    raw.setHeader("content-type", "application/json");
    raw.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, allowed: true, ...Object(fields) } }));
  });
  onTestFinished(() => backend[Symbol.dispose]());

  async function given(path: string, object: object) {
    const created = await api.create(path, object);
    onTestFinished(async () => void (await api.delete(`${path}/${created.metadata.name}`)));
    return created;
  }
  await given("/api/v1/namespaces", { metadata: { name: id } });
  const core = `/api/v1/namespaces/${id}`;
  const clientConfig = (name: string) => ({ url: `${backend.url}/${name}`, caBundle: backend.caBundle });

  function webhook(name: string, fields: object) {
    return {
      name: `${name}.example.com`,
      clientConfig: clientConfig(name),
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": id } },
      rules: [rule("configmaps")],
      // kube-controller-manager may put this in every namespace.
      matchConditions: [{ name: "ours", expression: "request.?name.orValue('') != 'kube-root-ca.crt'" }],
      ...fields,
    };
  }

  /** Returns the configuration's path once it is in force: kube-apiserver takes a moment, which a last webhook shows. */
  async function register(phase: "mutating" | "validating", hooks: Record<string, Hook>, name = id) {
    const marker = { [phase]: name };
    const webhooks = Object.entries(hooks).map(([key, { respond, ...fields }]) => {
      responders.set(key, respond);
      return webhook(key, fields);
    });
    webhooks.push(webhook("marker", { rules: [rule("secrets")], objectSelector: { matchLabels: marker } }));
    const path = `${ADMISSION}/${phase}webhookconfigurations`;
    await given(path, { metadata: { name }, webhooks });
    const probe = () => api.post(`${core}/secrets?dryRun=All`, { metadata: { name: "probe", labels: marker } });
    await expect.poll(async () => (await probe()).headers.get("warning"), { timeout: 30_000 }).toBeTruthy();
    return `${path}/${name}`;
  }

  return { api, id, core, maps: `${core}/configmaps`, calls, given, register, clientConfig };
}
