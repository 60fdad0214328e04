import { tryLater } from "../../machinery/status.ts";
import { PING } from "../../machinery/store/frames.ts";
import type { CallStore } from "../../machinery/store/stub.ts";

const CHECK_EVERY_MS = 2000;
/** Longer than a takeover. An instance that is cut off from its peers but not from the bucket is never taken over. */
const MAX_WAIT_MS = 30_000;
/** Three of these are less than a lease, so a watch is ready to move as soon as its store has. */
const PING_EVERY_MS = 6000;

/** Watches one call through all its attempts. It counts its own ticks, since the clock may be a test's. */
class Watchdog {
  readonly #store: string;
  readonly #ageOfStore: () => Promise<number>;
  #timer = setTimeout(() => this.#check(), CHECK_EVERY_MS);
  #waited = 0;
  #attempt: { readonly since: number; fail(error: Error): void } | undefined;

  constructor(store: string, ageOfStore: () => Promise<number>) {
    this.#store = store;
    this.#ageOfStore = ageOfStore;
  }

  attempt<T>(call: () => Promise<T>): Promise<T> {
    if (this.#waited >= MAX_WAIT_MS) throw this.#timeout();
    return new Promise((resolve, fail) => {
      this.#attempt = { since: this.#waited, fail };
      call().then(resolve, fail);
    });
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #check(): void {
    const attempt = this.#attempt;
    this.#waited += CHECK_EVERY_MS;
    if (this.#waited >= MAX_WAIT_MS) {
      attempt?.fail(this.#timeout());
      return;
    }
    // A store that is younger than the attempt never got it. The margin is for the time that the question takes.
    const ageOfAttempt = this.#waited - (attempt?.since ?? 0) + CHECK_EVERY_MS / 2;
    const moved = Object.assign(new Error("it has moved to another instance"), { retryable: true });
    this.#ageOfStore().then(
      (age) => age < ageOfAttempt && attempt?.fail(moved),
      () => {},
    );
    this.#timer = setTimeout(() => this.#check(), CHECK_EVERY_MS);
  }

  #timeout(): Error {
    return tryLater(`the instance that has the tenant's store "${this.#store}" does not answer`);
  }
}

/** A watch's own heartbeat would take a minute to notice. The watch answers the error by resuming on a new socket. */
function failWhenSilent(socket: WebSocket): void {
  let silences = 0;
  socket.addEventListener("message", () => {
    silences = 0;
  });
  function check(): void {
    if (socket.readyState !== WebSocket.OPEN) return;
    if (++silences > 2) return void socket.dispatchEvent(new Event("error"));
    if (silences === 2) socket.send(PING);
    setTimeout(check, PING_EVERY_MS);
  }
  setTimeout(check, PING_EVERY_MS);
}

/**
 * For a self-hosted cluster. A machine that freezes or loses its network breaks no connection, so a call to it would hang
 * even after its stores have moved. A plain timeout would also repeat every call that is merely slow, just when the store
 * is busiest.
 */
export function noticingLostCalls(callStore: CallStore): CallStore {
  return async (address, store, call) => {
    const watchdog = new Watchdog(store, () => callStore(address, store, (fresh) => fresh.age()));
    const result = await callStore(address, store, (stub, isRepeat) =>
      watchdog.attempt(() => call(stub, isRepeat)),
    ).finally(() => watchdog.stop());
    const socket = (result as { socket?: unknown } | undefined)?.socket;
    if (socket instanceof WebSocket) failWhenSilent(socket);
    return result;
  };
}
