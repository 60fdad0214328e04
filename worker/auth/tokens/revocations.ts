import type { Controller } from "../../../machinery/controller.ts";
import { keyOf } from "../../../machinery/store/keys.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import { records } from "../../config/records.ts";
import type { Call } from "../../contracts/call.ts";
import type { Cluster } from "../../storage/cluster.ts";
import { rewriteRecord } from "../../storage/rewrite-record.ts";

/** By token id: when the token would have expired, in milliseconds. */
export const REVOKED = records("revoked");

export function isRevoked({ configuration }: Cluster, id: string): boolean {
  return configuration.get(REVOKED, "", id) !== undefined;
}

export async function revoke(cluster: Cluster, id: string, expiresAt: number): Promise<void> {
  const job = { kind: revocationExpiry.name, key: id, dueAt: expiresAt };
  await rewriteRecord<number>(cluster, REVOKED, id, (stored = 0) => Math.max(stored, expiresAt), [job]);
}

/** Forgets a revocation once its token has expired. */
export const revocationExpiry: Controller<{ call: Call }> = {
  name: "revocation-expiry",
  triggers: () => [],
  async reconcile(id, { call: { cluster } }) {
    const key = keyOf(REVOKED, "", id);
    const [entry] = (await cluster.read(MAIN, [key])).entries;
    if (!entry) return undefined;
    if (Number(entry.body) > Date.now()) return Number(entry.body);
    const writes = [{ key, expected: entry.revision, configures: { revokes: false } }];
    const { outcome } = await cluster.write(MAIN, writes);
    return outcome === "committed" ? undefined : Date.now();
  },
};
