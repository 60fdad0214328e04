import type { Stream } from "../../contracts/share.ts";
import { HEARTBEAT_MS, LINGER_MS, onAbort } from "../long-running/lifetime.ts";

export type Nature = "answer" | "watch" | "json-watch";

const [LINE_FEED, SPACE] = [0x0a, 0x20];

/** A watch that is ended closes cleanly, and its client resumes. Any other body is cut, so as not to pass for whole. */
export function relayBody(body: ReadableStream<Uint8Array>, ending: AbortController, nature: Nature): ReadableStream {
  const end = (): void => ending.abort();
  const { readable, writable } = new IdentityTransformStream();
  const [reader, writer] = [body.getReader(), writable.getWriter()];
  const cut = (): void => void writer.abort(new Error("the proxied answer ended early")).catch(() => {});
  let state: "open" | "ended" | "whole" = "open";
  let isBetweenLines = true;
  let linger: ReturnType<typeof setTimeout> | null = null;

  function beat(): void {
    if (isBetweenLines) writer.write(Uint8Array.of(SPACE)).catch(end);
  }

  async function pump(): Promise<void> {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      isBetweenLines = chunk.value.at(-1) === LINE_FEED;
      await writer.write(chunk.value);
    }
    if (state === "open") state = "whole";
  }

  async function finish(): Promise<void> {
    end();
    if (state === "whole" || nature !== "answer") await writer.close().catch(() => {});
    else cut();
    clearTimeout(linger);
  }

  const heartbeat = nature === "json-watch" ? setInterval(beat, HEARTBEAT_MS) : null;
  onAbort(ending.signal, () => {
    clearInterval(heartbeat);
    if (state === "whole") return;
    state = "ended";
    linger = setTimeout(cut, LINGER_MS);
    void reader.cancel().catch(() => {});
  });
  void pump().then(finish, finish);
  return readable;
}

/** Those that only report how a connection ended cannot be sent. */
function sendable(code: number): number {
  return [1004, 1005, 1006, 1015].includes(code) ? 1000 : code;
}

/** Returns the client's end. A sender cannot be held back, so what the other side has yet to read counts as `stream`'s. */
export function relaySocket(backend: WebSocket, ending: AbortController, stream: Stream | undefined): WebSocket {
  const end = (): void => ending.abort();
  const { 0: theirs, 1: client } = new WebSocketPair();
  const close = (socket: WebSocket, code: number, reason?: string): void => {
    if (socket.readyState !== WebSocket.CLOSED) socket.close(sendable(code), reason);
  };
  let isOpen = true;

  function forward(from: WebSocket, to: WebSocket): void {
    let counted = 0;
    from.binaryType = "arraybuffer";
    from.addEventListener("message", ({ data }) => {
      if (!isOpen) return;
      to.send(data);
      stream?.add(to.bufferedAmount - counted);
      counted = to.bufferedAmount;
    });
    from.addEventListener("close", ({ code, reason }) => {
      if (isOpen) close(to, code, reason);
      end();
    });
    from.addEventListener("error", end);
    from.accept();
  }

  forward(client, backend);
  forward(backend, client);
  onAbort(ending.signal, () => {
    isOpen = false;
    for (const socket of [client, backend]) if (socket.readyState === WebSocket.OPEN) close(socket, 1000);
  });
  return theirs;
}
