// Shutting down is the one thing that reaches from one request into others. It only settles promises that they wait on,
// and the runtime continues each in its own request. It is the process that shuts down, so all its servers share this.
const waiting = new Set<() => void>();
let hasBegun = false;

export function isDraining(): boolean {
  return hasBegun;
}

/** Calls `end` in the caller's own request when the server shuts down. Returns how to stop waiting. */
export function onDrain(end: () => void): () => void {
  const { promise, resolve } = Promise.withResolvers<void>();
  void promise.then(end);
  if (hasBegun) resolve();
  else waiting.add(resolve);
  return () => waiting.delete(resolve);
}

export async function endWatches(): Promise<void> {
  hasBegun = true;
  for (const end of waiting) end();
  waiting.clear();
}

/** Ends early when the server shuts down. */
export async function pause(milliseconds: number): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, milliseconds);
  const stopWaiting = onDrain(resolve);
  await promise;
  clearTimeout(timer);
  stopWaiting();
}
