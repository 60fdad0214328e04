import { type Key, prefixesOf } from "../machinery/store/keys.ts";
import type { ConfigurationRevision } from "../machinery/store/rpc.ts";
import type { Announcement } from "../machinery/store/stub.ts";

const MAX_KEYS = 4096;

/**
 * What a store knows of its tenant's configuration. It lives in memory alone: where it cannot tell whether a precondition
 * holds it says no, which costs the writer a replay and nothing else.
 */
export class ConfigurationRevisions {
  epoch: ConfigurationRevision = 0;
  revokedAt: ConfigurationRevision = 0;
  /** Every change after this configuration revision is in `#changedAt`. */
  #completeSince: ConfigurationRevision = 0;
  readonly #changedAt = new Map<Key, ConfigurationRevision>();

  /** Where the configuration stands, for a store that need not be told what changed. */
  get current(): Announcement {
    return { since: this.epoch, epoch: this.epoch, revokedAt: this.revokedAt, keys: [] };
  }

  learn({ since, epoch, revokedAt, keys }: Announcement): void {
    this.revokedAt = Math.max(this.revokedAt, revokedAt);
    if (epoch <= this.epoch) return;
    if (since > this.epoch || this.#changedAt.size > MAX_KEYS) {
      this.#changedAt.clear();
      this.#completeSince = since;
    }
    this.epoch = epoch;
    for (const key of keys) this.#changedAt.set(key, epoch).set(prefixesOf(key)[0], epoch);
  }

  /** A resource's prefix stands for all its keys. */
  areUnchanged(keys: readonly Key[], since: ConfigurationRevision): boolean {
    return keys.every((key) => since >= this.#completeSince && since >= (this.#changedAt.get(key) ?? 0));
  }
}
