import { onDrain } from "../../platform/drain.ts";
import type { ApiCall } from "../request/call.ts";
import { BindingWatch } from "./binding-watch.ts";
import { ProviderWatch } from "./provider-watch.ts";

/** Cloudflare closes connections that stay silent, and a client that left shows only at a write. */
export const HEARTBEAT_MS = 30_000;
/** How long a client has to read the last of a stream. */
export const LINGER_MS = 2000;
const MAX_LIFE_MS = 24 * 3_600_000;

export function onAbort(signal: AbortSignal, listener: () => void): void {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener);
}

/**
 * The lifetime of a watch or a proxied stream. It aborts `ending` at the deadline, when the caller's token expires or
 * loses the object that it is bound to, and when the server shuts down. Whoever sees the stream end aborts it too.
 */
export function limitLifetime(
  call: ApiCall,
  ending: AbortController,
  onHeartbeat: () => void,
  timeoutMs = MAX_LIFE_MS,
): void {
  const end = (): void => ending.abort();
  const { expiresAt, binding } = call.credential;
  const deadline = setTimeout(end, Math.min(timeoutMs, MAX_LIFE_MS, expiresAt - call.now()));
  const provider = call.viaExport?.provider;
  const bound = binding && new BindingWatch(provider ?? call, binding, end);
  const rights = provider && new ProviderWatch(call, provider, end);
  const heartbeat = setInterval(() => {
    bound?.beat();
    rights?.beat();
    onHeartbeat();
  }, HEARTBEAT_MS);
  const stopWaiting = onDrain(end);
  onAbort(ending.signal, () => {
    clearTimeout(deadline);
    clearInterval(heartbeat);
    bound?.close();
    rights?.close();
    stopWaiting();
  });
}
