import { core } from "edgeplane/client";
import { connect } from "edgeplane/client/node";
import { startTestServer } from "edgeplane/testing";

const server = await startTestServer();
try {
  const [one, other] = await Promise.all([server.newTenant(), server.newTenant()]);
  const configMaps = one.client.resource(core.configMaps, "default");
  const created = await configMaps.create({
    metadata: { name: "a", labels: { mine: "yes" } },
    data: { where: "here" },
  });
  // @ts-expect-error: the types are there, and a ConfigMap has no spec
  created.spec;

  const elsewhere = connect({ kubeconfig: other.kubeconfig }).resource(core.configMaps, "default");
  console.log(`${created.data?.where} ${(await elsewhere.list({ labelSelector: "mine" })).items.length}`);
  await one.delete();
} finally {
  await server.stop();
}
