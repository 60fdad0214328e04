// Small reads and commits that reach an isolate together go to their store in one call. A call costs more than what it
// asks for, and Cloudflare lets a store take about 1,000 a second.

import { waitUntil } from "cloudflare:workers";
import { LRUCache } from "lru-cache";
import type { Clock } from "../../machinery/clock.ts";
import { isPassing } from "../../machinery/status.ts";
import { Crowding } from "../../machinery/store/crowding.ts";
import { storeName, type TenantAddress } from "../../machinery/store/placement.ts";
import type { Shareable, SharedAnswer, SharedCall } from "../../machinery/store/rpc.ts";
import type { CallStore, StoreCall } from "../../machinery/store/stub.ts";

const MAX_CALLS = 64;
/** While the store has yet to answer the last call, the next gathers for this much longer. */
const PAUSE_MS = 2;
/** The runtime can end the request that gathers. Nobody joins it after this time. */
const OPEN_MS = 100;

/** A call has to be made by itself after all. */
class Unanswered extends Error {
  readonly mayHaveArrived: boolean;

  constructor(mayHaveArrived: boolean) {
    super();
    this.mayHaveArrived = mayHaveArrived;
  }
}

type Member = { readonly call: SharedCall; resolve(answer: SharedAnswer): void; reject(error: unknown): void };

/** Stands in for a store's stub, and notes the calls that it gets. */
class Batch {
  readonly members: Member[] = [];
  readonly openedAt: number;

  constructor(openedAt: number) {
    this.openedAt = openedAt;
  }

  readonly stub = {
    read: (...args) => this.#add({ method: "read", args }),
    commit: (...args) => this.#add({ method: "commit", args }),
  } as Shareable;

  /** The request that sends the batch only settles the promise; the runtime continues it in this one. */
  #add(call: SharedCall): Promise<SharedAnswer> {
    return new Promise((resolve, reject) => this.members.push({ call, resolve, reject }));
  }
}

/** The calls from one isolate to one store. */
class Line {
  readonly #crowding = new Crowding();
  readonly #callStore: CallStore;
  readonly #address: TenantAddress;
  readonly #store: string;
  #open: Batch | undefined;
  #sent = 0;
  /** Whether the last call has yet to be answered. Earlier ones do not count, since their requests may have been ended. */
  #isUnderWay = false;

  constructor(callStore: CallStore, address: TenantAddress, store: string) {
    this.#callStore = callStore;
    this.#address = address;
    this.#store = store;
  }

  call<T>(call: StoreCall<T, Shareable>, now: number): Promise<T> {
    const open = this.#open;
    if (open && open.members.length < MAX_CALLS && Math.abs(now - open.openedAt) < OPEN_MS)
      return this.#join(open, call);
    if (!open && !this.#isUnderWay && !this.#crowding.isWorthWaiting()) return this.#send(call);
    this.#open = new Batch(now);
    // The others depend on it, even if this request's client hangs up.
    waitUntil(this.#gather(this.#open));
    return this.#join(this.#open, call);
  }

  async #join<T>(batch: Batch, call: StoreCall<T, Shareable>): Promise<T> {
    try {
      return await call(batch.stub, false);
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      return this.#send((own, isRepeat) => call(own, isRepeat || error.mayHaveArrived));
    }
  }

  async #gather(batch: Batch): Promise<void> {
    const { members } = batch;
    await scheduler.wait(0);
    if (this.#isUnderWay && members.length < MAX_CALLS) await scheduler.wait(PAUSE_MS);
    if (this.#open === batch) this.#open = undefined;
    this.#crowding.gathered(members.length);
    if (members.length === 1) return members[0]?.reject(new Unanswered(false));
    try {
      const calls = members.map(({ call }) => call);
      // After a failure each makes its own call, so that no request's fault becomes another's answer.
      const answers = await this.#send(async (stub, isRepeat) => (isRepeat ? undefined : stub.together(calls)));
      for (const [i, { resolve, reject }] of members.entries()) {
        const answer = answers?.[i];
        if (answer) resolve(answer);
        else reject(new Unanswered(!answers));
      }
    } catch (error) {
      for (const { reject } of members) reject(isPassing(error) ? error : new Unanswered(true));
    }
  }

  async #send<T>(call: StoreCall<T>): Promise<T> {
    const number = ++this.#sent;
    this.#isUnderWay = true;
    try {
      return await this.#callStore(this.#address, this.#store, call);
    } finally {
      if (number === this.#sent) this.#isUnderWay = false;
    }
  }
}

/** Only for a request with a deadline: the runtime takes one that waits for another, and has no timer, for hung. */
export function sharingCalls(callStore: CallStore, now: Clock): CallStore<Shareable> {
  const lines = new LRUCache<string, Line>({ max: 4096 });
  return (address, store, call) => {
    const name = storeName(address, store);
    let line = lines.get(name);
    if (!line) {
      line = new Line(callStore, address, store);
      lines.set(name, line);
    }
    return line.call(call, now());
  };
}
