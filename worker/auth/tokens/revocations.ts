import { REVOCATION_EXPIRY_JOB, REVOKED } from "../../../machinery/store/records.ts";
import type { Cluster } from "../../contracts/cluster.ts";
import { rewriteRecord } from "../../storage/rewrite-record.ts";

export function isRevoked({ configuration }: Cluster, id: string): boolean {
  return configuration.get(REVOKED, "", id) !== undefined;
}

export async function revoke(cluster: Cluster, id: string, expiresAt: number): Promise<void> {
  const job = { kind: REVOCATION_EXPIRY_JOB, key: id, dueAt: expiresAt };
  await rewriteRecord<number>(cluster, REVOKED, id, (stored = 0) => Math.max(stored, expiresAt), [job]);
}
