// A quota and a webhook, which stand between the clients and the stores.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Api, Body } from "../support/api.ts";
import { type HttpsServer, httpsServer } from "../support/https.ts";
import { NAMESPACES, named } from "../support/objects.ts";
import type { History } from "./history.ts";

const DENIES_ONE_IN = 13;
const DELAYS_ONE_IN = 17;
const DELAY_MS = 30;

/** Its verdict follows from the write's tag, so it is the same however often it is asked. */
export function startWebhook({ denied }: History): Promise<HttpsServer> {
  return httpsServer(async (incoming, response) => {
    const { apiVersion, kind, request }: Body = await json(incoming).catch(() => ({}));
    if (!request) return;
    const { tag } = request.object.metadata.annotations;
    const number = Number(tag.split("/")[1]);
    const allowed = number % DENIES_ONE_IN !== 0;
    if (!allowed) denied.push(tag);
    if (number % DELAYS_ONE_IN === 0) await sleep(DELAY_MS);
    const status = allowed ? undefined : { code: 403, reason: "Forbidden" };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, allowed, status } }));
  });
}

export async function guardWidgets(api: Api, { url, caBundle }: HttpsServer): Promise<void> {
  const rules = [
    { apiGroups: ["example.com"], apiVersions: ["*"], operations: ["CREATE", "UPDATE"], resources: ["widgets"] },
  ];
  const webhook = {
    name: "guard.example.com",
    clientConfig: { url, caBundle },
    rules,
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
  };
  await api.create("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", {
    ...named("guard"),
    webhooks: [webhook],
  });
}

export async function limitConfigMaps(api: Api, namespace: string, quota: number): Promise<void> {
  const path = `${NAMESPACES}/${namespace}/resourcequotas`;
  await api.create(path, { ...named("few"), spec: { hard: { "count/configmaps": String(quota) } } });
  await api.until(`${path}/few`, ({ body }) => body.status.used);
}
