import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";

export interface Relay extends Disposable {
  readonly port: number;
  /** Breaks every connection, and each new one until `mend`. */
  cut(): void;
  mend(): void;
}

/** A TCP load balancer, which takes its targets on loopback in turn. */
export async function startRelay(ports: readonly number[], host = "127.0.0.1"): Promise<Relay> {
  const open = new Set<Socket>();
  let [turn, isCut] = [0, false];
  const server = createServer({ noDelay: true }, (client) => {
    if (isCut) return void client.destroy();
    open.add(client.on("close", () => open.delete(client)));
    const target = connect({ host: "127.0.0.1", port: Number(ports[turn++ % ports.length]), noDelay: true });
    pipeline(client, target, client, () => {});
  });
  await once(server.listen(0, host), "listening");
  function cut(): void {
    isCut = true;
    for (const socket of open) socket.destroy();
  }
  return {
    port: (server.address() as AddressInfo).port,
    cut,
    mend() {
      isCut = false;
    },
    [Symbol.dispose]() {
      cut();
      server.close();
    },
  };
}
