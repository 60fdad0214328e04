import { LRUCache } from "lru-cache";
import type { Clock } from "../../../machinery/clock.ts";
import { workSoFar } from "../../../machinery/work.ts";
import type { Lease, Room, Share, Stream } from "../../contracts/share.ts";
import { Meter } from "./meter.ts";
import { Pool } from "./pool.ts";
import { Streams } from "./streams.ts";
import { Turns } from "./turns.ts";

const MIB = 1024 * 1024;
/** What a client or a webhook can keep waiting has a pool of its own, so that it holds up nothing else. */
const BUDGET = {
  syncs: 8 * MIB,
  uploads: 10 * MIB,
  objects: 28 * MIB,
  outbound: 8 * MIB,
  pages: 20 * MIB,
  streams: 24 * MIB,
};
const MAX_REQUESTS = 3000;

interface Commons {
  readonly pools: Readonly<Record<"requests" | "syncs" | "uploads" | "objects" | "outbound" | "pages", Pool>>;
  readonly streams: Streams;
  readonly turns: Turns;
}

export class TenantShare implements Share {
  readonly #id: string;
  readonly #commons: Commons;
  readonly meter: Meter;
  /** Counted in requests, not bytes. */
  readonly requests: Room;
  readonly syncs: Room;
  readonly uploads: Room;
  readonly objects: Room;
  readonly outbound: Room;
  readonly pages: Room;

  constructor(id: string, commons: Commons, meter: Meter) {
    this.#id = id;
    this.#commons = commons;
    this.meter = meter;
    this.requests = commons.pools.requests.roomOf(meter);
    this.syncs = commons.pools.syncs.roomOf(meter);
    this.uploads = commons.pools.uploads.roomOf(meter);
    this.objects = commons.pools.objects.roomOf(meter);
    this.outbound = commons.pools.outbound.roomOf(meter);
    this.pages = commons.pools.pages.roomOf(meter);
  }

  hold(bytes: number): Promise<Lease> {
    return this.pages.hold(bytes);
  }

  openStream(): Stream {
    return this.#commons.streams.open(this.#id);
  }

  admitWatch(): void {
    this.#commons.streams.admit(this.#id);
  }

  turn(): Promise<void> | undefined {
    return this.#commons.turns.take(this.meter);
  }

  charge(microseconds: number): void {
    this.meter.add(microseconds);
    this.#commons.turns.charge(this.meter, microseconds);
  }

  step<T>(work: () => T): T | Promise<T> {
    return this.turn()?.then(() => this.#metered(work)) ?? this.#metered(work);
  }

  #metered<T>(work: () => T): T {
    const before = workSoFar();
    try {
      return work();
    } finally {
      this.charge(workSoFar() - before);
    }
  }
}

/** One isolate's memory and thread, and each tenant's share of them. It holds no I/O object, so requests can share it. */
export class Shares {
  readonly #now: Clock;
  readonly #commons: Commons;
  readonly #byTenant = new LRUCache<string, TenantShare>({ max: 4096 });

  constructor(now: Clock, maxWatches: number) {
    this.#now = now;
    this.#commons = {
      pools: {
        requests: new Pool(MAX_REQUESTS, now),
        syncs: new Pool(BUDGET.syncs, now),
        uploads: new Pool(BUDGET.uploads, now),
        objects: new Pool(BUDGET.objects, now),
        outbound: new Pool(BUDGET.outbound, now),
        pages: new Pool(BUDGET.pages, now),
      },
      streams: new Streams(maxWatches, BUDGET.streams, now),
      turns: new Turns(now),
    };
  }

  of(tenantId: string): TenantShare {
    let share = this.#byTenant.get(tenantId);
    if (!share) {
      share = new TenantShare(tenantId, this.#commons, new Meter(this.#now));
      this.#byTenant.set(tenantId, share);
    }
    return share;
  }
}
