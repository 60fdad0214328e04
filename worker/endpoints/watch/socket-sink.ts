import { offeredProtocols } from "../request/bearer.ts";
import { ClientGone } from "../response/outflow.ts";
import type { Sink } from "./sink.ts";

/** Past this, a watch waits for its client. No event says when a socket has drained, so it looks, ever more rarely. */
const MAX_BUFFERED_BYTES = 32 * 1024;
const MAX_PAUSE_MS = 500;

export function isUpgrade({ headers }: Request): boolean {
  return headers.get("upgrade")?.toLowerCase() === "websocket";
}

/** Kubernetes refuses a handshake with a bare status code. It also wants an `Origin`, but no cookie is a credential here. */
export function handshakeRefusal(request: Request): Response | undefined {
  return offeredProtocols(request).others.length > 1 ? new Response(null, { status: 400 }) : undefined;
}

export function socketSink(request: Request): Sink {
  const { 0: theirs, 1: socket } = new WebSocketPair();
  const [protocol] = offeredProtocols(request).others;
  socket.accept();
  const close = (): void => {
    if (socket.readyState !== WebSocket.CLOSED) socket.close(1000);
  };
  return {
    response: new Response(null, {
      status: 101,
      webSocket: theirs,
      // Unless told of no extensions the runtime agrees to compress, which keeps a deflater for each socket.
      headers: { "sec-websocket-extensions": "none", ...(protocol && { "sec-websocket-protocol": protocol }) },
    }),
    kind: "socket",
    pack: (messages) => messages,
    filler: undefined,
    async write(packet) {
      if (socket.readyState !== WebSocket.OPEN) throw new ClientGone();
      for (const message of packet instanceof Uint8Array ? [packet] : packet) socket.send(message);
      for (let pause = 1; socket.bufferedAmount > MAX_BUFFERED_BYTES; pause = Math.min(2 * pause, MAX_PAUSE_MS)) {
        if (socket.readyState !== WebSocket.OPEN) throw new ClientGone();
        await scheduler.wait(pause);
      }
    },
    onLeave(listener) {
      socket.addEventListener("close", listener);
      socket.addEventListener("error", listener);
    },
    close: async () => close(),
    cut: close,
  };
}
