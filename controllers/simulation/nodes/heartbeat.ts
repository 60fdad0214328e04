import { coordination, core } from "../../../client/index.ts";
import { microTimestamp } from "../../../machinery/object.ts";
import type { Loop } from "../loop.ts";
import { isSimulated, isWanted } from "./node.ts";

const LEASE_SECONDS = 40;
const RENEW_MS = 10_000;

/** Renews a node's Lease, without which a real controller manager would evict its pods. The built-in loops need none. */
export const heartbeat: Loop = async (context, name) => {
  const { client, simulation, now } = context;
  if (simulation?.controllers || !isWanted(context, name)) return undefined;
  const node = await client.resource(core.nodes).getOrUndefined(name);
  if (!node || !isSimulated(node)) return undefined;
  const ownerReferences = [{ apiVersion: "v1", kind: "Node", name, uid: node.metadata.uid }];
  const spec = { holderIdentity: name, leaseDurationSeconds: LEASE_SECONDS, renewTime: microTimestamp(now()) };
  await client
    .resource(coordination.leases, "kube-node-lease")
    .apply({ metadata: { name, ownerReferences }, spec }, { force: true });
  return now() + RENEW_MS;
};
