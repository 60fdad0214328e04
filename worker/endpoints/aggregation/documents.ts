import { LRUCache } from "lru-cache";
import type { Json } from "../../../machinery/json.ts";
import { type Backend, routeOf } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";
import { OutboundError } from "../../platform/outbound.ts";
import { type Limits, readDocument } from "./call-backend.ts";

/** A document that every backend serves, and what is kept of it. */
export interface Document<T> {
  readonly limits: Limits;
  path(backend: Backend): string;
  /** Throws on what is malformed. */
  extract(json: Json, backend: Backend): T | Promise<T>;
}

/** `value` is from the last answer that was any good, if this isolate saw one. */
export type Known<T> = { readonly value: T | undefined; readonly isStale: boolean };

type Entry = Known<unknown> & { readonly route: string; readonly until: number };

const FRESH_MS = 30_000;
const RETRY_MS = 5000;
/** As text. Parsed, they take several times this. */
const CACHE_BYTES = 4 * 1024 * 1024;

const cache = new LRUCache<string, Entry>({
  maxSize: CACHE_BYTES,
  sizeCalculation: (entry, key) => JSON.stringify(entry).length + key.length,
});

/** Throws `OutboundError` if the backend gives nothing usable. */
export async function fetchDocument<T>(call: Call, backend: Backend, document: Document<T>): Promise<T> {
  const path = document.path(backend);
  const json = await readDocument(call, backend, path, document.limits);
  try {
    return await document.extract(json, backend);
  } catch (error) {
    throw new OutboundError("unreachable", `GET ${path} answered with a malformed document: ${error}`);
  }
}

/** A backend that is known to be down, or has just failed, is not asked: it would hold up the others. */
export async function knownDocument<T>(call: Call, backend: Backend, document: Document<T>): Promise<Known<T>> {
  const key = `${call.cluster.address.id} ${backend.name} ${document.path(backend)}`;
  const route = routeOf(backend);
  const cached = cache.get(key);
  const last = cached?.route === route ? (cached as Entry & Known<T>) : undefined;
  const stale = { value: last?.value, isStale: true };
  if (backend.isDown) {
    if (last) cache.set(key, { ...last, until: 0 });
    return stale;
  }
  if (last && last.until > Date.now()) return last;

  const known = await fetchDocument(call, backend, document).then(
    (value) => ({ value, isStale: false }),
    (error) => {
      if (error instanceof OutboundError) return stale;
      throw error;
    },
  );
  cache.set(key, { ...known, route, until: Date.now() + (known.isStale ? RETRY_MS : FRESH_MS) });
  return known;
}
