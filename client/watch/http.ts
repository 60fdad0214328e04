import { NetworkError } from "../errors.ts";
import type { RequestOptions, Transport } from "../transport.ts";

async function* linesOf(body: ReadableStream<Uint8Array>, server: string, signal: AbortSignal): AsyncGenerator<string> {
  const reader = body.getReader();
  // A `fetch` that runs in process need not honour the signal.
  const cancel = (): void => void reader.cancel().catch(() => {});
  signal.addEventListener("abort", cancel);
  const decoder = new TextDecoder();
  let partial = "";
  try {
    while (!signal.aborted) {
      const { done, value } = await reader.read();
      if (done) break;
      const lines = decoder.decode(value, { stream: true }).split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      yield* lines.filter((line) => line.trim());
    }
  } catch (cause) {
    throw new NetworkError(server, cause);
  } finally {
    cancel();
  }
  if (partial.trim()) throw new NetworkError(server, "the watch ended in the middle of an event");
}

/** Resolves once the server has accepted the watch, with the text of each event. */
export async function openHttpWatch(
  transport: Transport,
  path: string,
  request: RequestOptions & { signal: AbortSignal },
): Promise<AsyncIterable<string>> {
  const { body } = await transport.send(path, request);
  if (!body) throw new NetworkError(transport.options.server, "the watch has no body");
  return linesOf(body, transport.options.server, request.signal);
}
