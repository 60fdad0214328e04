import { core } from "../../../client/index.ts";
import type { Change } from "../../../machinery/controller.ts";
import { parseIp } from "../../../machinery/ip.ts";
import { isOf } from "../../predicates.ts";
import { jobKey, type Loop } from "../loop.ts";
import { reportStatus } from "../status.ts";

/** A Service that names a class belongs to the controller of that class. */
function awaitsAddress({ metadata, spec, status }: core.Service): boolean {
  const isOurs = spec.type === "LoadBalancer" && !spec.loadBalancerClass;
  return isOurs && !status.loadBalancer.ingress && !metadata.deletionTimestamp;
}

/** Unless one is asked for, the cluster IP moved into a range that is reserved for tests, so no two are the same. */
function addressOf({ loadBalancerIP = "", clusterIP = "" }: core.ServiceSpec): string {
  return parseIp(loadBalancerIP)?.toString() ?? clusterIP.replace(/^\d+\.\d+/, "198.18");
}

export function balancerTriggers(change: Change): string[] {
  const service = isOf(change, core.services) && (change.next as core.Service | undefined);
  const { namespace, name } = change.next?.metadata ?? {};
  return service && awaitsAddress(service) ? [jobKey("balancer", namespace, name)] : [];
}

/** Gives a Service of the type LoadBalancer an address, at which nothing listens. */
export const balancer: Loop = async (context, namespace, name) => {
  const service = await context.client.resource(core.services, namespace).getOrUndefined(name);
  if (!service || !awaitsAddress(service)) return undefined;
  const loadBalancer = { ingress: [{ ip: addressOf(service.spec), ipMode: "VIP" }] };
  await reportStatus(context, core.services, service, { ...service.status, loadBalancer });
  return undefined;
};
