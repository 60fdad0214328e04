// Which tenants' configurations are in memory. One that is in use cannot be dropped. If its room is needed, its tenant's
// new requests wait until those under way have ended, so tenants whose configurations do not fit together take turns.

import type { Clock } from "../../machinery/clock.ts";
import { CachedConfiguration } from "../config/configuration.ts";
import type { Shares } from "../platform/shares/index.ts";

/** Of views as text, and enough for one tenant at its limit. Parsed and compiled, they take three times this. */
const ROOM_BYTES = 13.5 * 1024 * 1024;
const SLOT_BYTES = 1024;
/** Up to this size a configuration neither waits for room nor makes way. */
export const SMALL_CONFIGURATION_BYTES = 256 * 1024;
/** No request lives this long. A job that does has to give way, and the runtime can end either without running its `finally`. */
const HOLD_LASTS_MS = 90_000;
const MIN_TURN_MS = 1000;
/** A tenant queues as if it had come later by a millisecond for so many bytes, so the smaller goes first and none starves. */
const BYTES_PER_MS_IN_QUEUE = 1000;
/** The rank of a request that holds room while it waits for more. */
const FIRST = 0;

/** One that uses a configuration. */
export interface Holder {
  readonly configuration: CachedConfiguration;
  /** Whether its request only reads. */
  readonly isBrief: boolean;
  /** Gives up all but what a stream needs. */
  shrink(): void;
}

/** One tenant's place. */
export class Slot {
  readonly id: string;
  configuration = CachedConfiguration.NONE;
  /** Each with the time at which it came, the earliest first. */
  readonly holders = new Map<Holder, number>();
  /** The size that a load under way will reach. */
  reserved = 0;
  /** When it was told to make way, if it has been. */
  leavingSince: number | undefined;
  /** What it counts for. */
  bytes = 0;

  constructor(id: string) {
    this.id = id;
  }

  get isLarge(): boolean {
    return this.bytes > SMALL_CONFIGURATION_BYTES + SLOT_BYTES;
  }

  /** Holders of earlier revisions keep the views that have been replaced since. */
  measure(): number {
    const { bytes, discarded } = this.configuration;
    let [oldest, held] = [discarded, 0];
    for (const earlier of this.holders.size ? new Set(this.holders.keys().map((one) => one.configuration)) : []) {
      if (!earlier.isWhole || earlier.discarded >= discarded) continue;
      oldest = Math.min(oldest, earlier.discarded);
      held += earlier.bytes;
    }
    return SLOT_BYTES + Math.max(bytes, this.reserved) + Math.min(discarded - oldest, held);
  }
}

/** A holder that waits. `kept` are the slots that its request holds meanwhile, which it is no use waiting for. */
export type Applicant = { readonly bytes: number; readonly kept: readonly Slot[]; admit(): void };
type Queue = { readonly rank: number; readonly applicants: Set<Applicant> };

export class ConfigurationRoom {
  readonly #shares: Shares;
  readonly #now: Clock;
  /** The one used longest ago first. */
  readonly #slots = new Map<string, Slot>();
  readonly #queues = new Map<string, Queue>();
  #leaving: readonly Slot[] = [];
  #bytes = 0;

  constructor(shares: Shares, now: Clock) {
    this.#shares = shares;
    this.#now = now;
  }

  peek(id: string): Slot | undefined {
    return this.#slots.get(id);
  }

  mustMakeWay(id: string, holder: Holder): boolean {
    const { holders, leavingSince } = this.#slots.get(id) ?? {};
    if (!holders || leavingSince === undefined) return false;
    // A webhook that an earlier request is waiting for may ask the tenant something.
    const [earliest = Number.POSITIVE_INFINITY] = holders.values();
    if (holder.isBrief && earliest <= leavingSince) return false;
    // One that has just come gets some work done first, though it has to be replayed.
    return this.#now() - (holders.get(holder) ?? 0) > MIN_TURN_MS;
  }

  join(id: string, holder: Holder): Slot {
    const slot = this.#slots.get(id) ?? new Slot(id);
    this.#slots.delete(id);
    this.#slots.set(id, slot);
    slot.holders.set(holder, this.#now());
    if (!slot.bytes) this.#count(slot);
    return slot;
  }

  leave(slot: Slot, holder: Holder): void {
    slot.holders.delete(holder);
    if (slot.holders.size === 0) slot.reserved = 0;
    if (slot.holders.size === 0 || holder.configuration.discarded < slot.configuration.discarded) this.recount(slot);
  }

  /** Call when a slot's configuration has changed. */
  recount(slot: Slot): void {
    this.#count(slot);
    this.#settle();
  }

  drop(slot: Slot): void {
    this.#slots.delete(slot.id);
    this.#bytes -= slot.bytes;
    this.#shares.configurationBytes = this.#bytes;
  }

  /** Returns how to withdraw. */
  apply(id: string, applicant: Applicant): () => void {
    const rank = applicant.kept.length ? FIRST : this.#now() + applicant.bytes / BYTES_PER_MS_IN_QUEUE;
    const { applicants = new Set<Applicant>(), rank: earlier = rank } = this.#queues.get(id) ?? {};
    this.#queues.set(id, { rank: Math.min(rank, earlier), applicants: applicants.add(applicant) });
    this.#settle();
    return () => {
      if (!applicants.delete(applicant)) return;
      if (applicants.size === 0) this.#queues.delete(id);
      this.#settle();
    };
  }

  #count(slot: Slot): void {
    if (this.#slots.get(slot.id) !== slot) return;
    const bytes = slot.measure();
    this.#bytes += bytes - slot.bytes;
    slot.bytes = bytes;
    this.#shares.configurationBytes = this.#bytes;
  }

  #settle(): void {
    if (this.#leaving.length === 0 && this.#queues.size === 0 && this.#bytes <= ROOM_BYTES) return;
    const leaving = this.#admit();
    for (const slot of this.#leaving) if (!leaving.includes(slot)) slot.leavingSince = undefined;
    for (const slot of leaving) slot.leavingSince ??= this.#now();
    this.#leaving = leaving;
  }

  /** Admits the tenants that fit, in order. Gives those that have to make way for the next. */
  #admit(): Slot[] {
    for (const [id, { applicants }] of [...this.#queues].sort(([, a], [, b]) => a.rank - b.rank)) {
      const bytes = applicants.values().reduce((most, one) => Math.max(most, one.bytes), 0);
      const own = this.#slots.get(id);
      const missing = Math.max(0, bytes - Math.max(own?.configuration.bytes ?? 0, own?.reserved ?? 0));
      const leaving = this.#makeRoom(missing, own);
      if (leaving.length) return leaving;
      this.#queues.delete(id);
      for (const { admit } of applicants) admit();
      applicants.clear();
      const slot = this.#slots.get(id) as Slot;
      slot.reserved = Math.max(slot.reserved, bytes);
      this.#count(slot);
    }
    return this.#makeRoom(0);
  }

  /** Drops what is not in use, and gives the slots that have to go besides. With none, there is as much room as there will be. */
  #makeRoom(bytes: number, own?: Slot): Slot[] {
    const excess = (): number => this.#bytes + bytes - ROOM_BYTES;
    const inUse: Slot[] = [];
    for (const slot of this.#slots.values()) {
      if (excess() <= 0) return [];
      this.#expire(slot);
      if (slot.holders.size === 0 && slot !== own) this.drop(slot);
      else if (slot.holders.size && slot.isLarge) inUse.push(slot);
    }
    const waiting = this.#queues.values().flatMap(({ rank, applicants }) => (rank === FIRST ? applicants : []));
    const kept = new Set(waiting.flatMap((applicant) => applicant.kept));
    const leaving: Slot[] = [];
    let left = excess();
    for (const slot of inUse.filter((one) => !kept.has(one)).sort((a, b) => b.bytes - a.bytes)) {
      if (left <= 0) break;
      leaving.push(slot);
      left -= slot.bytes;
    }
    return leaving;
  }

  #expire(slot: Slot): void {
    for (const [holder, since] of slot.holders) {
      if (this.#now() - since < HOLD_LASTS_MS) break;
      slot.holders.delete(holder);
      if (slot.isLarge) holder.shrink();
    }
    if (slot.holders.size === 0) slot.reserved = 0;
    this.#count(slot);
  }
}
