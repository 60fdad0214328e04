import { unlessLost } from "../machinery/store/loss.ts";
import type { ConfigurationRevision } from "../machinery/store/rpc.ts";
import type { Announcement, StoreStub } from "../machinery/store/stub.ts";

type CallPeer = (store: string, call: (peer: StoreStub) => Promise<void>) => Promise<void>;

/** The side stores that `main` tells of every change of configuration. One that was never used is never woken. */
export class Followers {
  readonly #sql: SqlStorage;
  readonly #callPeer: CallPeer;
  #names: readonly string[];
  /** Every one of them is known to have reached this configuration revision. */
  announced: ConfigurationRevision = 0;

  constructor(sql: SqlStorage, callPeer: CallPeer) {
    this.#sql = sql;
    this.#callPeer = callPeer;
    this.#names = JSON.parse(sql.exec<{ followers: string }>("SELECT followers FROM state").one().followers);
  }

  get names(): readonly string[] {
    return this.#names;
  }

  add(name: string): void {
    if (this.#names.includes(name)) return;
    this.#names = [...this.#names, name];
    this.#sql.exec("UPDATE state SET followers = ?", JSON.stringify(this.#names));
  }

  async announce(announcement: Announcement): Promise<void> {
    await this.#callEach((peer) => peer.announce(announcement));
    this.announced = Math.max(this.announced, announcement.epoch);
  }

  erase(): Promise<void> {
    return this.#callEach((peer) => peer.erase());
  }

  /** One that is lost serves nothing, and asks again if it comes back. */
  async #callEach(call: (peer: StoreStub) => Promise<void>): Promise<void> {
    await Promise.all(this.#names.map((name) => this.#callPeer(name, call).catch(unlessLost)));
  }
}
