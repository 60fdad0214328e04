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
/** No request lives this long, but the runtime can end one without running its `finally`. */
const HOLD_LASTS_MS = 90_000;
const MIN_TURN_MS = 1000;
/** A tenant queues as if it had come later by a millisecond for so many bytes, so the smaller goes first and none starves. */
const BYTES_PER_MS_IN_QUEUE = 1000;

/** One that uses a configuration. */
export interface Holder {
  readonly configuration: CachedConfiguration;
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
    let oldest = discarded;
    for (const { configuration } of discarded ? this.holders.keys() : [])
      if (configuration.bytes) oldest = Math.min(oldest, configuration.discarded);
    return SLOT_BYTES + Math.max(bytes, this.reserved) + discarded - oldest;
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
  readonly #leaving = new Set<Slot>();
  #bytes = 0;

  constructor(shares: Shares, now: Clock) {
    this.#shares = shares;
    this.#now = now;
  }

  peek(id: string): Slot | undefined {
    return this.#slots.get(id);
  }

  /** One that has just come gets some work done first, though it has to be replayed. */
  mustMakeWay(id: string, holder: Holder): boolean {
    const slot = this.#leaving.size ? this.#slots.get(id) : undefined;
    if (!slot || !this.#leaving.has(slot)) return false;
    return this.#now() - (slot.holders.get(holder) ?? 0) > MIN_TURN_MS;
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
    if (slot.holders.size) return;
    slot.reserved = 0;
    this.recount(slot);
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
    const rank = applicant.kept.length ? 0 : this.#now() + applicant.bytes / BYTES_PER_MS_IN_QUEUE;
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

  /** Admits the tenants that fit, in order, and decides who makes way for the next. */
  #settle(): void {
    if (this.#leaving.size) this.#leaving.clear();
    if (this.#queues.size === 0 && this.#bytes <= ROOM_BYTES) return;
    for (const [id, { applicants }] of [...this.#queues].sort(([, a], [, b]) => a.rank - b.rank)) {
      const all = [...applicants];
      const bytes = all.reduce((most, one) => Math.max(most, one.bytes), 0);
      const own = this.#slots.get(id);
      const missing = Math.max(0, bytes - Math.max(own?.configuration.bytes ?? 0, own?.reserved ?? 0));
      if (!this.#makeRoom(missing, own, new Set(all.flatMap(({ kept }) => kept)))) return;
      this.#queues.delete(id);
      applicants.clear();
      for (const { admit } of all) admit();
      const slot = this.#slots.get(id) as Slot;
      slot.reserved = Math.max(slot.reserved, bytes);
      this.#count(slot);
    }
    this.#makeRoom(0);
  }

  /** Whether there is room now, or as much as there will be. If not, some tenants are leaving. */
  #makeRoom(bytes: number, own?: Slot, kept?: ReadonlySet<Slot>): boolean {
    const excess = (): number => this.#bytes + bytes - ROOM_BYTES;
    const inUse: Slot[] = [];
    for (const slot of this.#slots.values()) {
      if (excess() <= 0) return true;
      this.#expire(slot);
      if (slot.holders.size === 0 && slot !== own) this.drop(slot);
      else if (slot.holders.size && slot.isLarge && !kept?.has(slot)) inUse.push(slot);
    }
    let left = excess();
    for (const slot of inUse.sort((a, b) => b.bytes - a.bytes)) {
      if (left <= 0) break;
      this.#leaving.add(slot);
      left -= slot.bytes;
    }
    return this.#leaving.size === 0;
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
