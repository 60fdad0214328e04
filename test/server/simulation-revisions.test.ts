import { expect, test } from "vitest";
import type { Body } from "../support/server.ts";
import { rolledOut, simulated, when } from "../support/simulation.ts";

const APPS = "/apis/apps/v1/namespaces/default";
const REVISION = "deployment.kubernetes.io/revision";

function workload(image: string, memory = "1Gi", metadata: object = {}): Body {
  const labels = { app: "a" };
  const containers = [{ name: "c", image, resources: { limits: { memory } } }];
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
  return { metadata: { name: "a", labels, ...metadata }, spec };
}

test("a Deployment counts on from a revision above 2^53, and a respelled quantity starts none", async () => {
  const api = await simulated(1);
  const path = `${APPS}/deployments/a`;
  await api.create(
    `${APPS}/replicasets`,
    workload("old", "1Gi", { annotations: { [REVISION]: "3546343826724305832" } }),
  );
  await api.create(`${APPS}/deployments`, workload("new"));
  await rolledOut(api, path);
  await api.patch(path, "merge", { spec: { ...workload("new", "1073741824").spec, replicas: 2 } });
  await rolledOut(api, path);
  expect((await api.get(path)).body.metadata.annotations[REVISION]).toBe("3546343826724305833");
  expect((await api.get(`${APPS}/replicasets`)).body.items).toHaveLength(2);
});

test("the data of a DaemonSet's revision has sorted keys", async () => {
  const api = await simulated(1);
  await api.create(`${APPS}/daemonsets`, workload("a"));
  await when(api, `${APPS}/controllerrevisions`, ({ items }) => items.length);
  const { template } = (await api.get(`${APPS}/controllerrevisions`)).body.items[0].data.spec;
  for (const keys of [template, template.spec, template.spec.containers[0]].map(Object.keys))
    expect(keys).toEqual(keys.toSorted());
});
