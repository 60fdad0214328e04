import { deepEqual, type Json } from "../../machinery/json.ts";
import { unavailable } from "../../machinery/status.ts";
import { splitKey } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { REVOCATION_EXPIRY_JOB, REVOKED, recordWrite } from "../../machinery/store/records.ts";
import { KEYRING, type Keyring } from "../auth/tokens/keyring.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { rewriteRecord } from "../storage/rewrite-record.ts";
import { copyTrust } from "./trust.ts";

const WRITES_PER_COMMIT = 2000;

/** Keys and revocations do not go back in time: what was good before a restore stays good, and nothing else is. */
export async function carryCredentials(from: Cluster, to: Cluster): Promise<void> {
  await copyTrust(to, from.trust);
  const keyring = from.configuration.get<Json>(KEYRING, "", "self");
  if (keyring && !deepEqual(keyring, to.configuration.get(KEYRING, "", "self")))
    await rewriteRecord(to, KEYRING, "self", () => keyring);

  const known = to.configuration.table(REVOKED);
  const missing = [...from.configuration.table<number>(REVOKED)].filter(([key]) => !known.has(key));
  for (let start = 0; start < missing.length; start += WRITES_PER_COMMIT) {
    const some = missing.slice(start, start + WRITES_PER_COMMIT);
    const writes = some.map(([key, expiresAt]) => recordWrite(key, 0, expiresAt, true));
    const jobs = some.map(([key, dueAt]) => ({ kind: REVOCATION_EXPIRY_JOB, key: splitKey(key).name, dueAt }));
    const { outcome } = await to.store(MAIN).write(writes, jobs);
    if (outcome !== "committed") throw unavailable(`the tenant's revoked tokens could not be kept: ${outcome}`);
  }
}

/** Where the revocations are lost, no token from before may be good. */
export async function replaceKeys(cluster: Cluster): Promise<void> {
  await rewriteRecord<Keyring>(cluster, KEYRING, "self", () => ({ current: crypto.randomUUID(), former: [] }));
}
