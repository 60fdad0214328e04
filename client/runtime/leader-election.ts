import type { Lease } from "../../apis/generated/coordination.v1.ts";
import { microTimestamp } from "../../machinery/object.ts";
import { hasReason } from "../../machinery/status.ts";
import type { Client } from "../client.ts";
import { leases } from "../generated/coordination.v1.ts";
import type { ResourceClient } from "../resource.ts";
import { sleep } from "../timing.ts";

export type ElectionOptions = {
  /** The Lease that the candidates compete for. */
  name: string;
  namespace?: string;
  /** Unique to this candidate; random unless given. */
  identity?: string;
  /** How long rivals wait for a silent leader. A leader that cannot renew gives up after two thirds of it. */
  leaseSeconds?: number;
  onError?: (error: unknown) => void;
};

const DEFAULT_LEASE_SECONDS = 15;
const ATTEMPTS_PER_LEASE = 8;

class Candidate {
  readonly #leases: ResourceClient<Lease>;
  readonly #name: string;
  readonly #identity: string;
  readonly #seconds: number;
  readonly #onError: (error: unknown) => void;
  /** Clocks differ, so a Lease ages from when this candidate saw it change, whatever time it states. */
  #seen = { record: "", at: 0 };

  constructor(client: Client, options: ElectionOptions) {
    this.#leases = client.resource(leases, options.namespace);
    this.#name = options.name;
    this.#identity = options.identity || crypto.randomUUID();
    this.#seconds = options.leaseSeconds ?? DEFAULT_LEASE_SECONDS;
    this.#onError = options.onError ?? console.error;
    if (!Number.isInteger(this.#seconds) || this.#seconds < 1)
      throw new RangeError(`leaseSeconds must be a whole number of at least 1, not ${this.#seconds}`);
  }

  get #pauseMs(): number {
    return (this.#seconds * 1000) / ATTEMPTS_PER_LEASE;
  }

  get #termMs(): number {
    return (this.#seconds * 2000) / 3;
  }

  /** Resolves with the moment at which the winning attempt began; with nothing if the signal aborts first. */
  async acquire(signal: AbortSignal): Promise<number | undefined> {
    while (!signal.aborted) {
      const startedAt = performance.now();
      if ((await this.#attempt(signal)) === "held") return startedAt;
      await sleep(this.#pauseMs * (1 + Math.random() / 4), signal);
    }
    return undefined;
  }

  /** Renews until `term` aborts, and aborts it as soon as the Lease is no longer certain to be this candidate's. */
  async hold(acquiredAt: number, term: AbortController): Promise<void> {
    const lose = (): void => term.abort(new Error(`lost the Lease ${this.#name}`));
    let deadline = setTimeout(lose, acquiredAt + this.#termMs - performance.now());
    for (await sleep(this.#pauseMs, term.signal); !term.signal.aborted; await sleep(this.#pauseMs, term.signal)) {
      const startedAt = performance.now();
      const outcome = await this.#attempt(term.signal);
      if (outcome === "taken") lose();
      if (outcome !== "held") continue;
      clearTimeout(deadline);
      deadline = setTimeout(lose, startedAt + this.#termMs - performance.now());
    }
    clearTimeout(deadline);
  }

  /** Spares the next leader the wait. */
  async release(): Promise<void> {
    const patch = [
      { op: "test", path: "/spec/holderIdentity", value: this.#identity },
      { op: "remove", path: "/spec/holderIdentity" },
    ] as const;
    const signal = AbortSignal.timeout(Math.ceil(this.#termMs));
    await this.#leases.jsonPatch(this.#name, patch, { signal }).catch((error) => {
      if (!hasReason(error, "Invalid")) this.#onError(error);
    });
  }

  async #attempt(stop: AbortSignal): Promise<"held" | "taken" | "unknown"> {
    const signal = AbortSignal.any([stop, AbortSignal.timeout(Math.ceil(this.#termMs))]);
    try {
      const lease = await this.#leases.getOrUndefined(this.#name, { signal });
      if (lease && this.#isAnothers(lease)) return "taken";
      const spec = this.#claim(lease);
      if (lease) await this.#leases.update({ ...lease, spec }, { signal });
      else await this.#leases.create({ metadata: { name: this.#name }, spec }, { signal });
      return "held";
    } catch (error) {
      if (!stop.aborted && !hasReason(error, "Conflict") && !hasReason(error, "AlreadyExists")) this.#onError(error);
      return "unknown";
    }
  }

  #isAnothers({ spec: { holderIdentity, renewTime, leaseDurationSeconds = this.#seconds } }: Lease): boolean {
    const record = `${holderIdentity} ${renewTime}`;
    if (record !== this.#seen.record) this.#seen = { record, at: performance.now() };
    if (!holderIdentity || holderIdentity === this.#identity) return false;
    return performance.now() - this.#seen.at < leaseDurationSeconds * 1000;
  }

  #claim(lease: Lease | undefined): Lease["spec"] {
    const now = microTimestamp(Date.now());
    const renewed = { ...lease?.spec, leaseDurationSeconds: this.#seconds, renewTime: now };
    if (renewed.holderIdentity === this.#identity) return renewed;
    const leaseTransitions = lease ? (lease.spec.leaseTransitions ?? 0) + 1 : 0;
    return { ...renewed, holderIdentity: this.#identity, acquireTime: now, leaseTransitions };
  }
}

/**
 * Runs `work` whenever this candidate leads, and aborts its signal when the lead is lost; then stands again.
 * Ends, releasing the Lease, when `signal` aborts or `work` ends of its own accord.
 */
export async function whileLeading(
  client: Client,
  options: ElectionOptions,
  work: (signal: AbortSignal) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const candidate = new Candidate(client, options);
  for (let isLost = true; isLost; ) {
    const acquiredAt = await candidate.acquire(signal);
    if (acquiredAt === undefined) return;
    const term = new AbortController();
    // Renewal outlasts `signal`: no rival may start while the work winds down.
    const holding = candidate.hold(acquiredAt, term);
    const leading = AbortSignal.any([signal, term.signal]);
    try {
      await work(leading);
    } catch (error) {
      if (!leading.aborted) throw error;
    } finally {
      isLost = term.signal.aborted;
      term.abort();
      await holding;
      if (isLost) (options.onError ?? console.error)(term.signal.reason);
      else await candidate.release();
    }
  }
}
