// A request or a job holds each configuration that it opens, of any tenant, until its work has ended. Streams, timers and
// listeners outlive that, and would otherwise keep in memory what the cache has long dropped.

import { AsyncLocalStorage } from "node:async_hooks";

const current = new AsyncLocalStorage<ConfigurationScope>();

export interface Held {
  release(): void;
}

export class ConfigurationScope {
  readonly #outer = current.getStore();
  readonly #held: Held[] = [];
  #unfinished = 0;
  /** Whether its request only reads. */
  readonly isBrief: boolean;

  constructor(isBrief: boolean) {
    this.isBrief = isBrief;
  }

  /** Absent in what has outlived its request. */
  static get current(): ConfigurationScope | undefined {
    const scope = current.getStore();
    return scope && scope.#unfinished > 0 ? scope : undefined;
  }

  /** With what the scopes around it hold. */
  get held(): readonly Held[] {
    return [...this.#held, ...(this.#outer?.held ?? [])];
  }

  add(held: Held): void {
    this.#held.push(held);
  }

  async during<T>(work: () => T | Promise<T>): Promise<T> {
    this.#unfinished++;
    try {
      return await current.run(this, work);
    } finally {
      if (--this.#unfinished === 0) for (const held of this.#held.splice(0)) held.release();
    }
  }
}

/** Afterwards, a `Cluster` that `work` has opened can still read objects, and its `latest` gives one that can judge. */
export function holdingConfigurations<T>(work: () => T | Promise<T>, isBrief = false): Promise<T> {
  return new ConfigurationScope(isBrief).during(work);
}

/** For work that goes on after the answer has begun, and needs the whole configuration. */
export function stillHolding<T>(work: Promise<T>): Promise<T> {
  return ConfigurationScope.current?.during(() => work) ?? work;
}
