import { customResourceDefinitions } from "../../../apis/apiextensions/index.ts";
import { namespaces } from "../../../apis/core/namespaces.ts";
import { boundExports, boundSchemas } from "../../../apis/kcp/bound.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { Header } from "../../../machinery/snapshot/format.ts";
import { expired } from "../../../machinery/status.ts";
import { unlessLost } from "../../../machinery/store/loss.ts";
import { EXPORTS, MAIN } from "../../../machinery/store/placement.ts";
import type { Page, PageRequest } from "../../../machinery/store/rpc.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import type { Cluster } from "../../contracts/cluster.ts";
import type { Store } from "../../contracts/store.ts";
import type { Registry } from "../../registry/index.ts";
import type { JobsFor } from "../../registry/triggers.ts";
import type { HandoverParts } from "../../tenancy/handover.ts";

/** Other objects cannot be placed without these, so they come first in a snapshot. */
export const FOUNDATIONS = [namespaces, customResourceDefinitions, boundExports, boundSchemas] as const;

/** What a restore is made with. */
export interface RestoreParts extends HandoverParts {
  readonly catalog: Catalog;
  readonly registry: Registry;
  readonly jobsFor: JobsFor;
  readonly resources: readonly Resource[];
}

/** `main` is read last, so that it has the namespaces, CRDs and owners of what the others hold. */
export async function headsOf(cluster: Cluster, skipsLost = false): Promise<Header["revisions"]> {
  const headOf = async (store: Store): Promise<Header["revisions"][number]> => ({
    store: store.name,
    revision: (await store.read([])).head,
  });
  const sides = await Promise.all(
    (await cluster.storesInUse())
      .slice(1)
      .map((store) => (skipsLost || store.name === EXPORTS ? headOf(store).catch(unlessLost) : headOf(store))),
  );
  return [await headOf(cluster.store(MAIN)), ...sides.filter((head) => head !== undefined)];
}

export async function readPage(cluster: Cluster, store: string, prefix: string, request: PageRequest): Promise<Page> {
  const page = await cluster.store(store).list({ prefix }, request);
  if (page.outcome === "page") return page;
  throw expired(`the store "${store}" no longer has revision ${request.revision}: it changed faster than it was read`);
}
