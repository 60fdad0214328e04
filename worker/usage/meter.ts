// Takes the stores' readings to the accounts. Each is a running total, so one that is lost only delays what it told.

import { LRUCache } from "lru-cache";
import type { Clock } from "../../machinery/clock.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { isPassing } from "../../machinery/status.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import type { Reading } from "../../machinery/store/reports.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { isDraining, pause } from "../platform/drain.ts";
import type { Clusters } from "../storage/cluster.ts";
import { holdingConfigurations } from "../storage/configuration-scope.ts";
import { unlessAbsent } from "../storage/errors.ts";
import { closed, type Source, withReadings } from "./account.ts";
import type { AccountStore, Posting } from "./account-store.ts";

/** It follows a report, and `waitUntil` allows the two 30 seconds. */
const POST_AFTER_MS = 20_000;
/** How often one tenant's reading is posted while more reports are to come. After the last, all are. */
const WHILE_BUSY_MS = 300_000;

type Waiting = { readonly address: TenantAddress; readonly reading: Reading };
/** The tenant that has the stores with this `id`. */
type Owner = { readonly id: string; readonly uid: string; readonly name: string };

function ownerOf({ address, identity, tenant }: Cluster): Owner {
  return { id: address.id, uid: identity, name: tenant.metadata.name ?? "" };
}

export class UsageMeter {
  readonly #clusters: Clusters;
  readonly #accountStore: AccountStore;
  readonly #now: Clock;
  readonly #waiting = new Map<string, Waiting>();
  readonly #postedAt = new LRUCache<string, number>({ max: 10_000 });
  readonly #owners = new LRUCache<string, Owner>({ max: 10_000 });
  #dueAt = 0;

  constructor(clusters: Clusters, accountStore: AccountStore, now: Clock) {
    this.#clusters = clusters;
    this.#accountStore = accountStore;
    this.#now = now;
  }

  /** Keeps the reading with which a tenant's `main` has answered a report. */
  note(address: TenantAddress, reading: Reading): void {
    if (address.id !== ROOT_TENANT) this.#waiting.set(address.id, { address, reading });
  }

  /** Posts the noted readings after a while, unless another request is going to. It never fails. */
  async postSoon(isBusy: () => boolean): Promise<void> {
    if (this.#waiting.size === 0 || this.#dueAt > this.#now()) return;
    this.#dueAt = this.#now() + POST_AFTER_MS;
    await pause(POST_AFTER_MS);
    this.#dueAt = 0;
    const isRecent = ({ id }: TenantAddress): boolean => (this.#postedAt.get(id) ?? 0) > this.#now() - WHILE_BUSY_MS;
    const mayWait = isBusy() && !isDraining();
    await this.postNoted((address) => !mayWait || !isRecent(address)).catch(warn);
  }

  /** A reading stays noted until it is in the accounts, so that a reader who comes meanwhile posts it too. */
  async postNoted(isDue: (address: TenantAddress) => boolean = () => true): Promise<void> {
    const due: Waiting[] = [];
    const postings: Posting[] = [];
    for (const one of [...this.#waiting.values()].filter(({ address }) => isDue(address))) {
      try {
        const owner = await this.#ownerAt(one.address).catch(unlessAbsent);
        if (owner) postings.push(this.#postingOf(owner, { [MAIN]: one.reading }));
        due.push(one);
      } catch (error) {
        // One tenant that is busy must not hold up the accounts of all.
        if (!isPassing(error)) throw error;
      }
    }
    await this.#accountStore.post(postings);
    for (const one of due) {
      this.#postedAt.set(one.address.id, this.#now());
      if (this.#waiting.get(one.address.id) === one) this.#waiting.delete(one.address.id);
    }
  }

  /** For a store that is awake without a request. It never fails. */
  async post(address: TenantAddress, store: string, reading: Reading): Promise<void> {
    if (address.id === ROOT_TENANT) return;
    try {
      await this.#accountStore.post([this.#postingOf(await this.#ownerAt(address), { [store]: reading })]);
    } catch (error) {
      warn(error);
    }
  }

  /** Asks a whole set of stores, which is new or about to be erased. It never fails: a damaged store must still go. */
  async readAll(address: TenantAddress, { isErased }: { isErased: boolean }): Promise<void> {
    try {
      const cluster = await this.#clusters.openLatest(address).catch(unlessAbsent);
      if (!cluster) return;
      const readings: Record<string, Reading> = {};
      for (const store of await cluster.storesInUse()) {
        const usage = await store.call((stub) => stub.usage());
        if ("reading" in usage && usage.reading) readings[store.name] = usage.reading;
      }
      await this.#accountStore.post([this.#postingOf(ownerOf(cluster), readings, isErased)]);
    } catch (error) {
      warn(error);
    }
  }

  /** From now on the tenant stores nothing. */
  close(uid: string, name: string): Promise<void> {
    return this.#accountStore.post([{ uid, name, change: (account) => closed(account, this.#now()) }]);
  }

  /** It never changes. To open the tenant for each posting would load its configuration, however large, and hold it. */
  async #ownerAt(address: TenantAddress): Promise<Owner> {
    const look = async (): Promise<Owner> => ownerOf(await this.#clusters.open(address));
    const owner = this.#owners.get(address.id) ?? (await holdingConfigurations(look));
    this.#owners.set(address.id, owner);
    return owner;
  }

  #postingOf({ uid, name, id }: Owner, readings: Source["readings"], isErased?: boolean): Posting {
    const change: Posting["change"] = (account) => withReadings(account, { id, readings, isErased }, this.#now());
    return { uid, name, change };
  }
}

function warn(error: unknown): void {
  console.warn(JSON.stringify({ message: "usage was not posted", error: String(error) }));
}
