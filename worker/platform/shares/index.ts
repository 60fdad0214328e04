import { LRUCache } from "lru-cache";
import type { Clock } from "../../../machinery/clock.ts";
import { workSoFar } from "../../../machinery/work.ts";
import type { Lease, Room, Share, Stream, StreamKind } from "../../contracts/share.ts";
import { partForPools, partForRequests, type Standing } from "./headroom.ts";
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
const POOL_BYTES = BUDGET.syncs + BUDGET.uploads + BUDGET.objects + BUDGET.outbound + BUDGET.pages;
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

  openStream(kind: StreamKind): Stream {
    return this.#commons.streams.open(this.#id, kind);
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
  /** As text. The cache of configurations keeps it up to date. */
  configurationBytes = 0;

  constructor(now: Clock, maxWatches: number) {
    this.#now = now;
    const streams = new Streams(maxWatches, BUDGET.streams, now);
    const standing = (): Standing => ({ watches: streams.watches, configurationBytes: this.configurationBytes });
    const requests = new Pool(MAX_REQUESTS, now, () => partForRequests(standing(), MAX_REQUESTS, POOL_BYTES));
    const part = (): number => partForPools(standing(), requests.used, POOL_BYTES);
    this.#commons = {
      pools: {
        requests,
        syncs: new Pool(BUDGET.syncs, now, part),
        uploads: new Pool(BUDGET.uploads, now, part),
        objects: new Pool(BUDGET.objects, now, part),
        outbound: new Pool(BUDGET.outbound, now, part),
        pages: new Pool(BUDGET.pages, now, part),
      },
      streams,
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
