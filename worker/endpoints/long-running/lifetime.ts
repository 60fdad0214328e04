import { resourcePrefix } from "../../../machinery/store/keys.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import type { ConfigurationRevision } from "../../../machinery/store/rpc.ts";
import { isStillEntitled } from "../../auth/entitlement.ts";
import { records } from "../../config/records.ts";
import { onDrain } from "../../platform/drain.ts";
import { ResumingWatch } from "../../storage/resuming-watch.ts";
import type { Exchange } from "../request/call.ts";

const LIVENESS_MS = 30_000;
const MAX_LIFE_MS = 24 * 3_600_000;

/** Ends a proxied stream when its caller loses the right to it, its token expires, or the server shuts down. */
export class Oversight {
  readonly #exchange: Exchange;
  readonly #isStillRouted: () => boolean;
  readonly #ending = new AbortController();
  #judgedAt: ConfigurationRevision;

  constructor(exchange: Exchange, isStillRouted: () => boolean) {
    this.#exchange = exchange;
    this.#isStillRouted = isStillRouted;
    this.#judgedAt = exchange.cluster.configuration.revision;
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
    const source = new ResumingWatch(cluster, MAIN, { prefix: resourcePrefix(records("nothing")) }, undefined);
    this.onEnd(() => source.close());
    await source.connect();
    const deadline = setTimeout(this.end, Math.min(MAX_LIFE_MS, expiresAt - Date.now()));
    const liveness = setInterval(() => source.checkLiveness(), LIVENESS_MS);
    const stopWaiting = onDrain(this.end);
    request.signal.addEventListener("abort", this.end);
    this.onEnd(() => {
      clearTimeout(deadline);
      clearInterval(liveness);
      stopWaiting();
    });
    // If the store cannot be heard, nobody vouches for the caller any more.
    void this.#follow(source).then(this.end, this.end);
  }

  async #follow(source: ResumingWatch): Promise<void> {
    const { cluster } = this.#exchange;
    while (!this.#ending.signal.aborted) {
      const revokedAt = (await source.take()).at(-1)?.revokedAt ?? 0;
      if (revokedAt <= this.#judgedAt) continue;
      await cluster.refresh(revokedAt);
      this.#judgedAt = cluster.configuration.revision;
      if (!this.#isStillRouted() || !(await isStillEntitled(this.#exchange))) return;
    }
  }
}
