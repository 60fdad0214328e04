import { PING } from "../../machinery/store/frames.ts";
import type { CallStore } from "../../machinery/store/stub.ts";

const CHECK_EVERY_MS = 2000;
/** Longer than a takeover. An instance that is cut off from its peers but not from the bucket is never taken over. */
const MAX_WAIT_MS = 30_000;
/** Three of these are less than a lease, so a watch is ready to move as soon as its store has. */
const PING_EVERY_MS = 6000;

/** As the runtime reports a connection that broke, so that the call is repeated in the same way. */
function lost(why: string): Error {
  return Object.assign(new Error(why), { retryable: true });
}

/** Fails `call` once the store turns out to have started after it, and so perhaps on another instance. */
async function unlessLost<T>(call: Promise<T>, ageOfStore: () => Promise<number>): Promise<T> {
  const { promise: failed, reject } = Promise.withResolvers<never>();
  let waited = 0;
  let timer = setTimeout(check, CHECK_EVERY_MS);
  function check(): void {
    waited += CHECK_EVERY_MS;
    const ageOfCall = waited;
    ageOfStore().then(
      (age) => age < ageOfCall && reject(lost("it has moved to another instance")),
      () => {},
    );
    if (waited < MAX_WAIT_MS) timer = setTimeout(check, CHECK_EVERY_MS);
    else reject(lost("its instance does not answer"));
  }
  try {
    return await Promise.race([call, failed]);
  } finally {
    clearTimeout(timer);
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
    const ageOfStore = (): Promise<number> => callStore(address, store, (fresh) => fresh.age());
    const result = await callStore(address, store, (stub, isRepeat) => unlessLost(call(stub, isRepeat), ageOfStore));
    const socket = (result as { socket?: unknown } | undefined)?.socket;
    if (socket instanceof WebSocket) failWhenSilent(socket);
    return result;
  };
}
