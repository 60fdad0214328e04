import { join } from "node:path";
import { startCluster, THREE } from "../../test/cluster/support/cluster.ts";
import type { Instance } from "../../test/cluster/support/instance.ts";
import { startSeaweed } from "../../test/cluster/support/seaweed.ts";
import { withDescendants } from "../processes.ts";
import type { Trio } from "./trio.ts";

export async function startEdgeplane(dir: string): Promise<Trio> {
  const seaweed = await startSeaweed(join(dir, "bucket"));
  const cluster = await startCluster(dir, seaweed.env, THREE);
  const [first, second] = cluster.instances as [Instance, Instance];
  const tenant = await first.newTenant("bench");
  return {
    side: "edgeplane",
    admins: cluster.instances.map((instance) => instance.reach(tenant)),
    pids: () => [seaweed.pid, ...cluster.instances.flatMap(({ pid = 0 }) => withDescendants(pid))],
    victim: async () => ({
      kill: () => first.signal("SIGKILL"),
      affected: second.reach(await first.newTenant("affected")),
      spared: await second.newTenant("spared"),
    }),
    async stop() {
      await cluster[Symbol.asyncDispose]();
      await seaweed.stop();
    },
  };
}
