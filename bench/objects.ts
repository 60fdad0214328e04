import { type Endpoint, inParallel, text } from "./http.ts";

export const MERGE_PATCH = "application/merge-patch+json";
let namespaces = 0;

/** About 1 KB as it is sent. */
export function configMap(name: string, labels: Record<string, string> = { app: "bench" }): object {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, labels }, data: { n: "0", text: "x".repeat(900) } };
}

export function deployment(name: string, version: string): object {
  const labels = { app: "web" };
  const container = {
    name: "web",
    image: `example.com/web:${version}`,
    ports: [{ name: "http", containerPort: 8080 }],
    env: ["A", "B", "C"].map((variable) => ({ name: variable, value: "1" })),
    resources: { requests: { cpu: "100m", memory: "64Mi" }, limits: { memory: "128Mi" } },
    readinessProbe: { httpGet: { path: "/healthz", port: "http" } },
  };
  const spec = {
    replicas: 3,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [container] } },
  };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name, labels }, spec };
}

export async function newNamespace(user: Endpoint): Promise<string> {
  const name = `bench-${namespaces++}`;
  await text(user, "POST", "/api/v1/namespaces", { metadata: { name } });
  return name;
}

/** The path of a new namespace's ConfigMaps, `c0` and so on. One in a hundred has the label `rare`. */
export async function configMaps(user: Endpoint, count = 0): Promise<string> {
  const path = `/api/v1/namespaces/${await newNamespace(user)}/configmaps`;
  await inParallel(count, 32, (i) =>
    text(user, "POST", path, configMap(`c${i}`, { app: "bench", kind: i % 100 ? "common" : "rare" })),
  );
  return path;
}
