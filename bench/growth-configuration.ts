// What every worker caches of a tenant, and many tenants.
import { readdirSync } from "node:fs";
import { CONFIG_MAPS, cpuPer, type Dimension, everyday, newName } from "./growth-measures.ts";
import { newTenant } from "./growth-server.ts";
import { type Endpoint, inParallel, text } from "./http.ts";
import { residentMiB } from "./processes.ts";
import { ordinaryUser } from "./servers.ts";

const WARM_UP_ROUNDS = 2;

/** The last few objects to be added are timed, one at a time. */
function configuration(name: string, usual: number, add: (user: Endpoint) => Promise<unknown>): Dimension {
  const timed = Math.min(usual, 500);
  return {
    name,
    usual,
    async prepare(server) {
      // The first size would otherwise be measured on code that is not yet compiled.
      const other = await ordinaryUser(await newTenant(server, "warm-up"));
      for (let round = 0; round < WARM_UP_ROUNDS; round++) await everyday(server, other);
      await inParallel(timed, 8, () => add(other));

      const user = await ordinaryUser(await newTenant(server, "grown"));
      return async (from, to) => {
        await inParallel(to - from - timed, 8, () => add(user));
        return {
          "add one more, CPU ms": await cpuPer(server, timed, () => add(user), 1),
          ...(await everyday(server, user)),
          "heap MiB": await server.heapMiB(),
        };
      };
    },
  };
}

export const namespaces = configuration("namespaces", 1000, (user) =>
  text(user, "POST", "/api/v1/namespaces", { metadata: { name: newName() } }),
);

export const bindings = configuration("role bindings", 100, (user) =>
  text(user, "POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
    metadata: { name: newName() },
    roleRef: { kind: "ClusterRole", name: "view" },
    subjects: [{ kind: "User", name: newName() }],
  }),
);

export const definitions = configuration("CRDs", 20, async (user) => {
  const [group, kind] = [`${newName()}.example.com`, "Widget"];
  const properties = Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`field${i}`, { type: "string" }]));
  const openAPIV3Schema = { type: "object", properties: { spec: { type: "object", properties } } };
  await text(user, "POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: "Cluster",
      names: { plural: "widgets", kind },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
  await text(user, "POST", `/apis/${group}/v1/widgets`, { apiVersion: `${group}/v1`, kind, metadata: { name: "w" } });
});

export const tenants: Dimension = {
  name: "tenants",
  usual: 1000,
  async prepare(server) {
    const user = await ordinaryUser(await newTenant(server, "first"));
    const add = async (): Promise<unknown> => text(await newTenant(server, newName()), "GET", CONFIG_MAPS);
    return async (from, to) => {
      await inParallel(to - from - 500, 8, add);
      return {
        "add one and use it, CPU ms": await cpuPer(server, 500, add),
        "open descriptors": readdirSync(`/proc/${server.pid}/fd`).length,
        "process MiB": residentMiB([server.pid]),
        "heap MiB": await server.heapMiB(),
        ...(await everyday(server, user)),
      };
    };
  },
};
