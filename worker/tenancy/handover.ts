// What the stores of a restore take over from those that they replace, and how the tenant is held meanwhile.

import { unlessLost } from "../../machinery/store/loss.ts";
import { MAIN, storesOf, type TenantAddress } from "../../machinery/store/placement.ts";
import type { DatedBatch } from "../../machinery/store/staging.ts";
import type { CallStore } from "../../machinery/store/stub.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { collectAudit } from "../storage/audit.ts";
import type { Clusters } from "../storage/cluster.ts";
import { unlessAbsent } from "../storage/errors.ts";
import { carryCredentials } from "./credentials.ts";
import { changeHolds } from "./record.ts";

export interface HandoverParts {
  readonly clusters: Clusters;
  /** Sends what this server has seen of a tenant to its store. */
  flushReports(address: TenantAddress): Promise<void>;
}

/** A tenant whose configuration never rests must not keep two sets of stores in service. */
const MAX_RETIREMENTS = 10;

export function holdWrites(callStore: CallStore, address: TenantAddress, restore: string): Promise<void> {
  return changeHolds(callStore, address, ({ restores = [] }) => ({ restores: [...new Set([...restores, restore])] }));
}

export function releaseWrites(callStore: CallStore, address: TenantAddress, restore: string): Promise<void> {
  return changeHolds(callStore, address, ({ restores = [] }) =>
    restores.includes(restore) ? { restores: restores.filter((id) => id !== restore) } : undefined,
  ).catch(unlessAbsent);
}

async function carryAudit(from: Cluster, to: Cluster): Promise<void> {
  await collectAudit(from);
  let batches: readonly DatedBatch[] = [];
  do {
    const last = await to.store(MAIN).call((main) => main.inherit({ batches }));
    batches = await from.store(MAIN).call((main) => main.auditAfter(last));
  } while (batches.length);
}

/** A store keeps the count of its namesake, and `main` also those of stores that have none. */
async function carryCounters(from: Cluster, to: Cluster): Promise<void> {
  const heirs = storesOf(to.tenant.spec.ownStores);
  const rows = new Map<string, number>();
  for (const store of await from.storesInUse()) {
    const usage = await store.call((stub) => stub.usage()).catch(unlessLost);
    const heir = heirs.includes(store.name) ? store.name : MAIN;
    if (usage && "rowsWritten" in usage) rows.set(heir, (rows.get(heir) ?? 0) + usage.rowsWritten);
  }
  const series = await from.store(MAIN).call((main) => main.counters());
  // Nothing is left of stores that another run of this has just erased.
  if (!rows.has(MAIN)) return;
  for (const [store, rowsWritten] of rows) await to.store(store).call((stub) => stub.inherit({ rowsWritten }));
  if (series.length) await to.store(MAIN).call((main) => main.inherit({ series }));
}

/** Credentials, the audit trail and usage do not go back in time. Done again, it carries what is new. */
export async function carryOver({ flushReports }: HandoverParts, from: Cluster, to: Cluster): Promise<void> {
  await carryCredentials(from, to);
  await flushReports(from.address);
  // Damage can show as any error, and must not keep the store from being replaced.
  const unlessDamaged = (error: unknown): Promise<void> =>
    from
      .store(MAIN)
      .call((main) => main.verify(true))
      .then(() => unlessLost(error), unlessLost);
  await carryAudit(from, to).catch(unlessDamaged);
  await carryCounters(from, to).catch(unlessDamaged);
}

/** Workers reach the former stores until they are erased, so a token may be revoked there up to the last moment. */
export async function retire(parts: HandoverParts, former: TenantAddress, staged: TenantAddress): Promise<void> {
  for (let attempt = 1; attempt <= MAX_RETIREMENTS; attempt++) {
    const [from, to] = await Promise.all(
      [former, staged].map((at) => parts.clusters.openLatest(at).catch(unlessAbsent)),
    );
    if (!from || !to) return;
    await carryOver(parts, from, to);
    if (await from.store(MAIN).call((stub) => stub.retire(from.configuration.revision))) return;
  }
}
