import type { Key } from "../machinery/store/keys.ts";
import type { Epoch } from "../machinery/store/rpc.ts";

/** The keys of configuration that changed after `since`, up to `epoch`. */
export type Announcement = {
  readonly since: Epoch;
  readonly epoch: Epoch;
  readonly revokedAt: Epoch;
  readonly keys: readonly Key[];
};

const MOST_KEYS = 4096;

/**
 * What a store knows of its tenant's configuration. It lives in memory alone: where it cannot tell whether a guard
 * holds it says no, which costs the writer a replay and nothing else.
 */
export class Epochs {
  epoch: Epoch = 0;
  revokedAt: Epoch = 0;
  /** Every change after this epoch is in `#changedAt`. */
  #completeSince: Epoch = 0;
  readonly #changedAt = new Map<Key, Epoch>();

  /** Where the configuration stands, for a store that need not be told what changed. */
  get standing(): Announcement {
    return { since: this.epoch, epoch: this.epoch, revokedAt: this.revokedAt, keys: [] };
  }

  learn({ since, epoch, revokedAt, keys }: Announcement): void {
    this.revokedAt = Math.max(this.revokedAt, revokedAt);
    if (epoch <= this.epoch) return;
    if (since > this.epoch || this.#changedAt.size > MOST_KEYS) {
      this.#changedAt.clear();
      this.#completeSince = since;
    }
    this.epoch = epoch;
    for (const key of keys) this.#changedAt.set(key, epoch);
  }

  areUnchanged(keys: readonly Key[], since: Epoch): boolean {
    return keys.every((key) => since >= this.#completeSince && since >= (this.#changedAt.get(key) ?? 0));
  }
}
