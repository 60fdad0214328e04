// Keeps a ConfigMap and a Deployment for each Website, and lists every Website in its namespace's directory.
import { apps, controller, core, ignoreNotFound } from "edgeplane/client";
import { connect } from "edgeplane/client/node";
import { websites } from "./generated/types.ts";

/** All Websites share the directory, so no garbage collector can take one out of it: the finalizer does. */
const DIRECTORY = "website-directory";

const operator = controller({
  for: websites,
  owns: [core.configMaps, apps.deployments],
  namespace: process.env.WATCH_NAMESPACE,
  leaderElection: { leaseSeconds: Number(process.env.LEASE_SECONDS ?? 15) },

  async reconcile(website, { client, own, setStatus, record }): Promise<void> {
    const { name = "", namespace, uid, generation } = website.metadata;
    const { html, replicas } = website.spec;
    const labels = { "examples.edgeplane.dev/website": name };
    const nginx = {
      name: "nginx",
      image: "nginx",
      volumeMounts: [{ name: "page", mountPath: "/usr/share/nginx/html" }],
    };

    await own(core.configMaps, { metadata: { name }, data: { "index.html": html } });
    const { status } = await own(apps.deployments, {
      metadata: { name },
      spec: {
        replicas,
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: { containers: [nginx], volumes: [{ name: "page", configMap: { name } }] },
        },
      },
    });

    const phase = (status.readyReplicas ?? 0) >= replicas ? "Ready" : "Pending";
    const entry = { metadata: { name: DIRECTORY, namespace }, data: { [name]: phase } };
    await client.resource(core.configMaps).apply(entry, { fieldManager: `website-${uid}`, force: true });
    await setStatus({ phase, observedGeneration: generation });
    if (website.status?.observedGeneration !== generation) await record("Normal", "Published", "Published the page");
  },

  finalizer: {
    name: "examples.edgeplane.dev/directory",
    async finalize({ metadata: { name = "", namespace } }, { client, record }): Promise<void> {
      const configMaps = client.resource(core.configMaps, namespace);
      await configMaps.mergePatch(DIRECTORY, { data: { [name]: null } }).catch(ignoreNotFound);
      await record("Normal", "Withdrawn", "Took the page out of the directory");
    },
  },
});

const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
await operator.run(connect(), stop.signal);
