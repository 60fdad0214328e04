export type Backoff = { readonly initialMs: number; readonly mostMs: number };
export type RateLimit = { readonly perSecond: number; readonly burst: number };

/** `setTimeout` fires at once when asked for more. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Ends early, without an error, when the signal aborts. */
export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  if (milliseconds <= 0 || signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(milliseconds, MAX_TIMER_MS));
    signal?.addEventListener("abort", wake);
  });
}

/** Doubles with each earlier failure. The spread keeps clients that failed together from returning together. */
export function backoffDelay({ initialMs, mostMs }: Backoff, earlierFailures: number): number {
  return Math.min(initialMs * 2 ** earlierFailures, mostMs) * (0.75 + Math.random() / 4);
}

/** A token bucket that lends: callers are served in order, and it keeps no timer. */
export class TokenBucket {
  readonly #limit: RateLimit;
  #tokens: number;
  #filledAt = Date.now();

  constructor(limit: RateLimit) {
    if (!(limit.perSecond > 0 && limit.burst >= 1))
      throw new RangeError("a rate limit needs a positive perSecond and a burst of at least 1");
    this.#limit = limit;
    this.#tokens = limit.burst;
  }

  /** Takes a token, and says how many milliseconds remain until it may be used. */
  reserve(): number {
    const { perSecond, burst } = this.#limit;
    const now = Date.now();
    this.#tokens = Math.min(burst, this.#tokens + (Math.max(0, now - this.#filledAt) * perSecond) / 1000) - 1;
    this.#filledAt = now;
    return Math.max(0, (-this.#tokens * 1000) / perSecond);
  }
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<T>(): { promise: Promise<T>; resolve(value: T): void } {
  let resolve: (value: T) => void;
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve: (value) => resolve(value) };
}
