import { LRUCache } from "lru-cache";
import { type Backend, routeOf } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";
import { OutboundError } from "../../platform/outbound.ts";
import type { Aggregator, Document } from "./aggregator.ts";

/** `value` is from the last answer that was any good, if this isolate saw one. */
export type Known<T> = { readonly value: T | undefined; readonly isStale: boolean };

type Entry = Known<unknown> & { readonly route: string; readonly until: number };

const FRESH_MS = 30_000;
const RETRY_MS = 5000;
/** As text. Parsed, they take several times this. */
const CACHE_BYTES = 4 * 1024 * 1024;

/** What this server last read of each backend's discovery and OpenAPI. */
export class DocumentCache {
  readonly #aggregator: Aggregator;
  readonly #entries = new LRUCache<string, Entry>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (entry, key) => JSON.stringify(entry).length + key.length,
  });

  constructor(aggregator: Aggregator) {
    this.#aggregator = aggregator;
  }

  /** A backend that is known to be down, or has just failed, is not asked: it would hold up the others. */
  async get<T>(call: Call, backend: Backend, document: Document<T>): Promise<Known<T>> {
    const key = `${call.cluster.address.id} ${backend.name} ${document.path(backend)}`;
    const route = routeOf(backend);
    const cached = this.#entries.get(key);
    const last = cached?.route === route ? (cached as Entry & Known<T>) : undefined;
    const stale = { value: last?.value, isStale: true };
    if (backend.isDown) {
      if (last) this.#entries.set(key, { ...last, until: 0 });
      return stale;
    }
    if (last && last.until > call.now()) return last;

    const known = await this.#aggregator.read(call, backend, document).then(
      (value) => ({ value, isStale: false }),
      (error) => {
        if (error instanceof OutboundError) return stale;
        throw error;
      },
    );
    this.#entries.set(key, { ...known, route, until: call.now() + (known.isStale ? RETRY_MS : FRESH_MS) });
    return known;
  }
}
