import { customResourceDefinitions } from "../../../apis/apiextensions/index.ts";
import { namespaces } from "../../../apis/core/namespaces.ts";
import type { Header } from "../../../machinery/snapshot/format.ts";
import { expired } from "../../../machinery/status.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import type { Page, PageRequest } from "../../../machinery/store/rpc.ts";
import type { Staging } from "../../../machinery/store/staging.ts";
import type { Call } from "../../contracts/call.ts";
import { callStore } from "../../platform/stubs.ts";
import type { Cluster } from "../../storage/cluster.ts";

/** Other objects cannot be placed without these, so they come first in a snapshot. */
export const FOUNDATIONS = [namespaces, customResourceDefinitions] as const;

export function callStaging<T>(
  { runtime, cluster }: Call,
  store: string,
  call: (stub: Staging) => Promise<T>,
): Promise<T> {
  return callStore<T, Staging>(runtime.env, cluster.address, store, call);
}

/** `main` is read last, so that it has the namespaces, CRDs and owners of what the others hold. */
export async function headsOf(cluster: Cluster): Promise<Header["revisions"]> {
  const headOf = async (store: string): Promise<Header["revisions"][number]> => ({
    store,
    revision: (await cluster.read(store, [])).head,
  });
  const sides = await Promise.all((await cluster.sideStores()).map(headOf));
  return [await headOf(MAIN), ...sides];
}

export async function readPage(cluster: Cluster, store: string, prefix: string, request: PageRequest): Promise<Page> {
  const page = await cluster.list(store, { prefix }, request);
  if (page.outcome === "page") return page;
  throw expired(`the store "${store}" no longer has revision ${request.revision}: it changed faster than it was read`);
}
