import { MISSING } from "../machinery/store/loss.ts";
import { MAIN } from "../machinery/store/placement.ts";
import type { ConfigurationCheck, Gone, Stale } from "../machinery/store/rpc.ts";
import type { Announcement, Peer } from "../machinery/store/stub.ts";
import { ConfigurationRevisions } from "./configuration-revisions.ts";
import type { Place, StoreHost } from "./host.ts";
import { migrate, schemaVersion } from "./migrations.ts";
import { OpenStore } from "./open-store.ts";

type Refusal = Stale | Gone;

export const GONE: Gone = { outcome: "gone" };

/** Whether a store's tenant exists, and the configuration check that comes before every call. */
export class Lifecycle {
  readonly #state: DurableObjectState;
  readonly #host: StoreHost;
  readonly #place: Place;
  /** Keeps a first write that a deletion overtook from bringing the tenant back. */
  #wasErased = false;
  revisions = new ConfigurationRevisions();
  /** Absent until the tenant is known to exist. */
  opened: OpenStore | undefined;

  constructor(state: DurableObjectState, host: StoreHost, place: Place) {
    this.#state = state;
    this.#host = host;
    this.#place = place;
    if (place.name === MAIN && schemaVersion(state.storage.sql)) this.#open();
  }

  /** Creates the tables of a new tenant's `main`. */
  provision(): void {
    if (this.#place.name === MAIN && !this.#wasErased) this.#open();
  }

  /** A side store that has just woken asks `main` whether the tenant lives, and at which configuration revision. */
  async ready(): Promise<OpenStore | undefined> {
    const { address, name } = this.#place;
    if (this.opened || name === MAIN) return this.opened;
    const { revisions } = this;
    const { storage } = this.#state;
    const follow = async (isEmpty: boolean): ReturnType<Peer["follow"]> => {
      const answer = await this.#host.callStore(address, MAIN, (main) => main.follow(name, isEmpty));
      const wasErased = revisions !== this.revisions;
      return wasErased ? undefined : answer;
    };
    const isNew = !schemaVersion(storage.sql);
    if (isNew) {
      const answer = await follow(true);
      if (!answer) return undefined;
      if (answer.isKnown && !schemaVersion(storage.sql)) throw new Error(MISSING);
      // The tables are on disk before `main` knows the store, so a known store without them has lost them.
      migrate(storage);
    }
    const current = await follow(false);
    if (!current && isNew) await storage.deleteAll();
    if (!current) return undefined;
    revisions.learn(current);
    return this.#open();
  }

  async verify(isThorough: boolean): Promise<void> {
    if (!(await this.ready())) throw new Error(MISSING);
    const [first] = isThorough ? this.#state.storage.sql.exec("PRAGMA quick_check(1)").raw() : [["ok"]];
    if (first?.[0] !== "ok") throw new Error(`SQLITE_CORRUPT: ${first}`);
  }

  /** Runs `act` if the tenant lives and the caller's configuration is current, with nothing awaited in between. */
  async checked<T>(check: ConfigurationCheck, act: (opened: OpenStore) => T | Promise<T>): Promise<T | Refusal> {
    const opened = this.opened ?? (await this.ready());
    if (!opened) return GONE;
    return check !== "confirmed" && check.epoch < this.revisions.epoch ? opened.staleSince(check.epoch) : act(opened);
  }

  /** A side store hears from `main` that the configuration has changed. */
  learn(announcement: Announcement): void {
    const isNews = announcement.revokedAt > this.revisions.revokedAt;
    this.revisions.learn(announcement);
    if (isNews && this.#state.getWebSockets().length) this.#open().watchers.broadcast();
  }

  /** Nothing else runs meanwhile, so no side store can begin to follow a `main` that is going. */
  erase(): Promise<void> {
    return this.#state.blockConcurrencyWhile(async () => {
      await this.opened?.followers.erase();
      for (const socket of this.#state.getWebSockets()) socket.close(1000);
      this.opened?.watchers.forgetAll();
      this.opened = undefined;
      this.revisions = new ConfigurationRevisions();
      this.#wasErased = true;
      await this.#state.storage.deleteAll();
    });
  }

  #open(): OpenStore {
    this.opened ??= new OpenStore(this.#state, this.#host, this.#place, this.revisions);
    return this.opened;
  }
}
