import { LRUCache } from "lru-cache";

/** The runtime can end the request that is making a value. The others then make it themselves. */
const MAX_WAIT_MS = 2000;

/** A cache for what many requests want at the same moment. One makes the value, and the others wait for it. */
export class SharedValues<T extends object> {
  readonly #values: LRUCache<string, T>;
  readonly #waiting = new Map<string, ((value: T | undefined) => void)[]>();

  constructor(maxBytes: number, sizeOf: (value: T) => number) {
    this.#values = new LRUCache({ maxSize: maxBytes, sizeCalculation: (value, key) => sizeOf(value) + key.length });
  }

  peek(key: string): T | undefined {
    return this.#values.get(key);
  }

  async get(key: string, make: () => Promise<T>): Promise<T> {
    const found = this.#values.get(key) ?? this.#madeByAnother(key);
    const known = found && (await found);
    if (known) return known;
    const waiting = this.#waiting.get(key) ?? [];
    this.#waiting.set(key, waiting);
    let value: T | undefined;
    try {
      value = await make();
      this.#values.set(key, value);
      return value;
    } finally {
      if (this.#waiting.get(key) === waiting) this.#waiting.delete(key);
      for (const wake of waiting.splice(0)) wake(value);
    }
  }

  #madeByAnother(key: string): Promise<T | undefined> | undefined {
    const waiting = this.#waiting.get(key);
    if (!waiting) return undefined;
    const { promise, resolve } = Promise.withResolvers<T | undefined>();
    const timer = setTimeout(() => resolve(undefined), MAX_WAIT_MS);
    waiting.push(resolve);
    return promise.finally(() => clearTimeout(timer));
  }
}
