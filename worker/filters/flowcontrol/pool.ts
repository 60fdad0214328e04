/** A request's place in a pool: first in a queue, perhaps, and then among the holders. */
export type Claim = {
  readonly flow: string;
  weight: number;
  /** By when its request must have ended. */
  readonly expiresAt: number;
  /** Called, in another request, when a waiting claim's turn has come. */
  onDispatch?: () => void;
};

/** Something of which requests hold a part while they run. Those that must wait take turns by flow. */
export class Pool {
  /** In the order in which they came to hold. */
  readonly #holders = new Set<Claim>();
  /** The first flow is the next to be served. */
  readonly #queues = new Map<string, Set<Claim>>();
  readonly #hasRoom: (used: number) => boolean;
  used = 0;
  waiting = 0;

  /** `hasRoom` says whether this much may be in use. One claim may always run, or a pool could stall for good. */
  constructor(hasRoom: (used: number) => boolean) {
    this.#hasRoom = hasRoom;
  }

  waitingIn(flow: string): number {
    return this.#queues.get(flow)?.size ?? 0;
  }

  tryTake(claim: Claim, now: number): boolean {
    if (this.waiting > 0 || !this.#fits(claim)) {
      this.#dropExpired(now);
      if (this.waiting > 0 || !this.#fits(claim)) return false;
    }
    this.#hold(claim);
    return true;
  }

  enqueue(claim: Claim): void {
    this.#queues.set(claim.flow, (this.#queues.get(claim.flow) ?? new Set<Claim>()).add(claim));
    this.waiting++;
  }

  /** Whether the claim holds, waits or has left already. */
  leave(claim: Claim): void {
    if (this.#holders.delete(claim)) this.used -= claim.weight;
    else this.#dequeue(claim);
    this.dispatch();
  }

  /** For a holder that needs less than it took. */
  shrink(claim: Claim, weight: number): void {
    if (!this.#holders.has(claim) || weight >= claim.weight) return;
    this.used -= claim.weight - weight;
    claim.weight = weight;
    this.dispatch();
  }

  dispatch(): void {
    while (this.waiting > 0) {
      const [[flow, queue] = []] = this.#queues;
      const [claim] = queue ?? [];
      if (flow === undefined || !queue || !claim || !this.#fits(claim)) return;
      this.#dequeue(claim);
      if (this.#queues.delete(flow)) this.#queues.set(flow, queue);
      this.#hold(claim);
      claim.onDispatch?.();
    }
  }

  #fits({ weight }: Claim): boolean {
    return this.used === 0 || this.#hasRoom(this.used + weight);
  }

  #hold(claim: Claim): void {
    this.#holders.add(claim);
    this.used += claim.weight;
  }

  #dequeue(claim: Claim): void {
    const queue = this.#queues.get(claim.flow);
    if (queue?.delete(claim)) this.waiting--;
    if (queue?.size === 0) this.#queues.delete(claim.flow);
  }

  /** The runtime can end a request without running its `finally`, as when it passes its CPU limit. */
  #dropExpired(now: number): void {
    for (const claim of this.#holders) {
      if (claim.expiresAt > now) return;
      this.leave(claim);
    }
  }
}
