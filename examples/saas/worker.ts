// The service's controller. It gives each customer's Database a ConfigMap that says how to connect.
import { core, syncHandler } from "edgeplane/client";
import { type Database, databases } from "./generated/types.ts";

type Env = { EDGEPLANE: Fetcher };

export default {
  fetch: syncHandler<Database, Env>({
    name: "databases",
    for: databases,
    server: "https://edgeplane/clusters/default",
    fetch: (request, env) => env.EDGEPLANE.fetch(request),
    sync({ tenant, parent: { metadata, spec }, child, childrenOf }) {
      // A real service would start the database here.
      const host = `${metadata.name}.${metadata.namespace}.${tenant}.db.example.com`;
      const name = `${metadata.name}-connection`;
      return {
        children: [child(core.configMaps, { metadata: { name }, data: { host, ...spec } })],
        status: { host, ready: name in childrenOf(core.configMaps) },
      };
    },
  }),
};
