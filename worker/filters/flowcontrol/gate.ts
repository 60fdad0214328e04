import { LRUCache } from "lru-cache";
import type { Elsewhere } from "../../../machinery/store/reports.ts";
import type { Level, Plan } from "../../config/flow-plan.ts";
import type { Shares } from "../../platform/shares/index.ts";
import { Pool } from "./pool.ts";
import { Rate } from "./rate.ts";

/** Decoded, a body takes several times its bytes, and an isolate has 128 MB for all tenants. */
const BODY_BYTES_IN_FLIGHT = 12 * 1024 * 1024;

/** What one isolate lets one tenant do at once. It holds no I/O object, so requests can share it. */
export class Gate {
  readonly rate = new Rate();
  readonly bodies = new Pool((bytes) => bytes <= BODY_BYTES_IN_FLIGHT);
  /** By level, made when first needed. */
  readonly #seats = new Map<string, Pool>();
  #plan: Plan | undefined;

  seatsOf({ name }: Level, plan: Plan): Pool {
    if (plan !== this.#plan) this.#adopt(plan);
    let pool = this.#seats.get(name);
    if (!pool) {
      pool = new Pool((seats) => this.#hasRoom(name, seats));
      this.#seats.set(name, pool);
    }
    return pool;
  }

  /** A seat that one level gives back may be another's to borrow. */
  dispatch(): void {
    for (const pool of this.#seats.values()) pool.dispatch();
  }

  #adopt(plan: Plan): void {
    this.#plan = plan;
    for (const byLevel of [this.#seats, this.rate.reserves])
      for (const name of byLevel.keys()) if (!plan.levels.has(name)) byLevel.delete(name);
  }

  /** A level always has its own seats, even while they are lent: they come back as the borrower's requests end. */
  #hasRoom(name: string, seats: number): boolean {
    const level = this.#plan?.levels.get(name);
    if (!level || seats <= level.seats) return true;
    if (seats > level.seats + level.borrowable) return false;
    let spare = 0;
    for (const other of this.#plan?.levels.values() ?? []) {
      if (other !== level) spare += Math.min(other.lendable, other.seats - (this.#seats.get(other.name)?.used ?? 0));
    }
    return seats - level.seats <= spare;
  }
}

export class Gates {
  readonly #byTenant = new LRUCache<string, Gate>({ max: 4096 });
  /** What all tenants have to share, which their own gates know nothing of. */
  readonly shares: Shares;

  constructor(shares: Shares) {
    this.shares = shares;
  }

  of(tenantId: string): Gate {
    let gate = this.#byTenant.get(tenantId);
    if (!gate) {
      gate = new Gate();
      this.#byTenant.set(tenantId, gate);
    }
    return gate;
  }

  learn(tenantId: string, elsewhere: Elsewhere, now: number): void {
    this.#byTenant.peek(tenantId)?.rate.learn(elsewhere, now);
  }
}
