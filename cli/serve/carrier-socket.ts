import { once } from "node:events";
import type { Server } from "node:http";
import { createServer } from "node:net";
import type { KeyPair } from "./x509.ts";

/** Listens for the worker's calls, and loads the carrier with the first: most servers never need it. Returns what closes it. */
export async function listenForCalls(socketPath: string, frontProxyAuthority: KeyPair): Promise<() => void> {
  let carrier: Promise<Server> | undefined;
  const listener = createServer({ pauseOnConnect: true }, async (socket) => {
    carrier ??= import("./carrier.ts").then(({ createCarrier }) => createCarrier(frontProxyAuthority));
    (await carrier).emit("connection", socket);
    socket.resume();
  });
  await once(listener.listen(socketPath), "listening");
  return () => void listener.close();
}
