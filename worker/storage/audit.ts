import { MAIN } from "../../machinery/store/placement.ts";
import type { Cluster } from "../contracts/cluster.ts";

/** Brings the events of all of a tenant's writes into its audit log, also those whose report a crash took. */
export async function collectAudit(cluster: Cluster): Promise<void> {
  const stores = (await cluster.storesInUse()).map(({ name }) => name);
  await cluster.store(MAIN).call((main) => main.collectAudit(stores));
}
