import { offeredProtocols } from "../auth/bearer.ts";
import type { Sink } from "./sink.ts";

/** A WebSocket shows no backlog, so this is all that a client which stopped reading can cost. */
const MOST_SOCKET_BYTES = 32 * 1024 * 1024;

export function isUpgrade({ headers }: Request): boolean {
  return headers.get("upgrade")?.toLowerCase() === "websocket";
}

/** Kubernetes refuses a handshake with a bare status code. */
export function handshakeRefusal(request: Request): Response | undefined {
  if (!request.headers.has("origin")) return new Response(null, { status: 403 });
  return offeredProtocols(request).others.length > 1 ? new Response(null, { status: 400 }) : undefined;
}

export function socketSink(request: Request): Sink {
  const { 0: theirs, 1: socket } = new WebSocketPair();
  const [protocol] = offeredProtocols(request).others;
  let sent = 0;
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
    get isSpent() {
      return sent > MOST_SOCKET_BYTES;
    },
    async send(messages) {
      for (const message of messages) {
        socket.send(message);
        sent += message.length;
      }
    },
    async idle() {},
    onLeave(listener) {
      socket.addEventListener("close", listener);
      socket.addEventListener("error", listener);
    },
    close: async () => close(),
    cut: close,
  };
}
