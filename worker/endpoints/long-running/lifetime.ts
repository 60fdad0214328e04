import { resourcePrefix } from "../../../machinery/store/keys.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import type { Epoch } from "../../../machinery/store/rpc.ts";
import { isStillEntitled } from "../../auth/entitlement.ts";
import { records } from "../../config/records.ts";
import { onDrain } from "../../platform/drain.ts";
import { Feed } from "../../storage/resuming-watch.ts";
import type { Exchange } from "../request/call.ts";

const LIVENESS_MS = 30_000;
const LONGEST_LIFE_MS = 24 * 3_600_000;

/** Ends a proxied stream when its caller loses the right to it, its token expires, or the server shuts down. */
export class Oversight {
  readonly #exchange: Exchange;
  readonly #isStillRouted: () => boolean;
  readonly #ending = new AbortController();
  #judgedAt: Epoch;

  constructor(exchange: Exchange, isStillRouted: () => boolean) {
    this.#exchange = exchange;
    this.#isStillRouted = isStillRouted;
    this.#judgedAt = exchange.cluster.configuration.epoch;
  }

  /** Whoever sees the stream end must call this too. */
  readonly end = (): void => this.#ending.abort();

  onEnd(listener: () => void): void {
    const { signal } = this.#ending;
    if (signal.aborted) listener();
    else signal.addEventListener("abort", listener);
  }

  /** Takes one of the tenant's watches, on a range with nothing in it: the store still tells it of every revocation. */
  async begin(): Promise<void> {
    const { cluster, expiresAt, request } = this.#exchange;
    const feed = new Feed(cluster, MAIN, { prefix: resourcePrefix(records("nothing")) }, undefined);
    this.onEnd(() => feed.close());
    await feed.connect();
    const deadline = setTimeout(this.end, Math.min(LONGEST_LIFE_MS, expiresAt - Date.now()));
    const liveness = setInterval(() => feed.checkLiveness(), LIVENESS_MS);
    const stopWaiting = onDrain(this.end);
    request.signal.addEventListener("abort", this.end);
    this.onEnd(() => {
      clearTimeout(deadline);
      clearInterval(liveness);
      stopWaiting();
    });
    // If the store cannot be heard, nobody vouches for the caller any more.
    void this.#follow(feed).then(this.end, this.end);
  }

  async #follow(feed: Feed): Promise<void> {
    const { cluster } = this.#exchange;
    while (!this.#ending.signal.aborted) {
      const revokedAt = (await feed.take()).at(-1)?.revokedAt ?? 0;
      if (revokedAt <= this.#judgedAt) continue;
      await cluster.refresh(revokedAt);
      this.#judgedAt = cluster.configuration.epoch;
      if (!this.#isStillRouted() || !(await isStillEntitled(this.#exchange))) return;
    }
  }
}
