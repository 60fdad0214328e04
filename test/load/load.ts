import { inParallel } from "../../bench/http.ts";
import type { Random } from "../support/random.ts";
import type { LoadClient } from "./client.ts";

/** One tenant that puts load on the server. */
export interface Busy {
  readonly client: LoadClient;
  readonly random: Random;
  /** A webhook that allows everything after as many milliseconds as its path says. */
  readonly webhook: { readonly url: string; readonly caBundle: string };
  /** Turns a full-size number of connections into this run's. */
  scaled(count: number): number;
}

/** One way to keep a server busy, in a namespace that has the load's name. */
export interface Load {
  readonly name: string;
  /** How often it is measured when it runs alone. Default: once. */
  readonly rounds?: number;
  /** Runs once in each tenant. Returns what to do each time. If that returns a function, only the latter is measured. */
  prepare(tenant: Busy, core: string): Promise<() => Promise<unknown>>;
}

export const ADMISSION = "/apis/admissionregistration.k8s.io/v1";
export const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

export function atOnce(count: number, task: (index: number) => Promise<unknown>): Promise<unknown> {
  return Promise.all(Array.from({ length: count }, (_, index) => task(index)));
}

export function configMap(name: string, bytes = 0): object {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { text: "x".repeat(bytes) } };
}

export function fill({ client }: Busy, core: string, count: number, bytes: number): Promise<void> {
  return inParallel(count, 4, (i) => client.insist("POST", `${core}/configmaps`, configMap(`c${i}`, bytes)));
}

export function crd(plural: string, spec: object): object {
  const openAPIV3Schema = { type: "object", properties: { spec } };
  return {
    metadata: { name: `${plural}.example.com` },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { plural, kind: `K${plural}` },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

/** Selects the writes of ConfigMaps in one namespace. */
export function configMapsOf(namespace: string): { rules: object[]; namespaceSelector: object } {
  return {
    rules: [{ operations: ["CREATE", "UPDATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"] }],
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
  };
}

export function addWebhooks({ client, webhook }: Busy, name: string, count: number, delayMs: number): Promise<unknown> {
  const webhooks = Array.from({ length: count }, (_, i) => ({
    name: `h${i}.example.com`,
    clientConfig: { url: `${webhook.url}/${delayMs}`, caBundle: webhook.caBundle },
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    timeoutSeconds: 30,
    // A webhook that a busy machine delays would otherwise be a 500, and no fault of the server's.
    failurePolicy: "Ignore",
    ...configMapsOf(name),
  }));
  return client.insist("POST", `${ADMISSION}/validatingwebhookconfigurations`, { metadata: { name }, webhooks });
}
