import { StatusError } from "../../../machinery/status.ts";
import { records } from "../../../machinery/store/records.ts";
import type { Call } from "../../contracts/call.ts";
import type { Cluster } from "../../contracts/cluster.ts";
import { rewriteRecord } from "../../storage/rewrite-record.ts";

/** Which keys a tenant trusts. It holds ids alone: the keys derive from them. `until` is in milliseconds. */
export type Keyring = { current: string; former: { id: string; until: number }[] };

export const KEYRING = records("keyring");
const MAX_FORMER_KEYS = 8;

/** A tenant that never rotated has stored nothing. */
function initial({ identity }: Cluster): Keyring {
  return { current: identity, former: [] };
}

export function keyringOf(cluster: Cluster): Keyring {
  return cluster.configuration.get<Keyring>(KEYRING, "", "self") ?? initial(cluster);
}

export function trustedUntil({ current, former }: Keyring, id: string): number {
  return id === current ? Number.POSITIVE_INFINITY : (former.find((key) => key.id === id)?.until ?? 0);
}

export function trustedKeyIds({ current, former }: Keyring, now: number): string[] {
  return [current, ...former.filter(({ until }) => until > now).map(({ id }) => id)];
}

/** New tokens get a new key, and those of the last one stay good for `overlapMs`. */
export function rotateKeys({ cluster, now: clock }: Call, overlapMs: number): Promise<Keyring> {
  return rewriteRecord<Keyring>(cluster, KEYRING, "self", ({ current, former } = initial(cluster)) => {
    const now = clock();
    const trusted = [{ id: current, until: now + overlapMs }, ...former].filter(({ until }) => until > now);
    if (trusted.length > MAX_FORMER_KEYS)
      throw new StatusError(409, "Conflict", `${MAX_FORMER_KEYS} former keys are still trusted: retire them first`);
    return { current: crypto.randomUUID(), former: trusted };
  });
}

export function retireFormerKeys(cluster: Cluster): Promise<Keyring> {
  return rewriteRecord<Keyring>(cluster, KEYRING, "self", ({ current } = initial(cluster)) => ({
    current,
    former: [],
  }));
}
