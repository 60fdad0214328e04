import { core, discovery } from "../../../client/index.ts";
import type { Change } from "../../../machinery/controller.ts";
import { deepEqual, type Json } from "../../../machinery/json.ts";
import type { ControllerContext } from "../../context.ts";
import { isOf } from "../../predicates.ts";
import { jobKey, type Loop, type Step, takeSteps } from "../loop.ts";
import { mattersToSelectors } from "../pod-changes.ts";
import { remove } from "../workloads/ownership.ts";
import { MANAGED, selectsPods, slicesOf } from "./slices.ts";

type Slice = discovery.EndpointSlice;

export function endpointTriggers(change: Change): string[] {
  const matters = isOf(change, core.services) || isOf(change, discovery.endpointSlices) || mattersToSelectors(change);
  return matters ? [jobKey("endpoints", (change.next ?? change.previous)?.metadata.namespace)] : [];
}

function essenceOf({ metadata, endpoints, ports }: Slice): Json {
  return { labels: metadata.labels, endpoints, ports };
}

async function publish({ client }: ControllerContext, wanted: Slice, found: Slice | undefined): Promise<boolean> {
  if (found && deepEqual(essenceOf(found), essenceOf(wanted))) return false;
  const slices = client.resource(discovery.endpointSlices);
  if (found) await slices.update({ ...wanted, metadata: { ...found.metadata, ...wanted.metadata } });
  else await slices.create(wanted);
  return true;
}

/** Keeps the EndpointSlices of a namespace. One job reads the pods for all of its Services. */
export const endpoints: Loop = async (context, namespace) => {
  const { client } = context;
  const services = (await client.resource(core.services, namespace).list()).items.filter(selectsPods);
  const pods = services.length ? (await client.resource(core.pods, namespace).list()).items : [];
  const labelSelector = { matchLabels: MANAGED };
  const { items } = await client.resource(discovery.endpointSlices, namespace).list({ labelSelector });
  const left = new Map(items.map((slice) => [slice.metadata.name, slice]));
  const steps: Step[] = [];
  for (const service of services) {
    for (const wanted of await slicesOf(service, pods)) {
      const found = left.get(wanted.metadata.name);
      left.delete(wanted.metadata.name);
      // A deletion in the foreground waits for the slices to go.
      if (!service.metadata.deletionTimestamp) steps.push(() => publish(context, wanted, found));
    }
  }
  for (const slice of left.values().filter(({ metadata }) => !metadata.deletionTimestamp))
    steps.push(() => remove(context, discovery.endpointSlices, slice).then(() => true));
  await takeSteps(steps);
  return undefined;
};
