import { once } from "node:events";
import { type AddressInfo, createServer, isIPv6 } from "node:net";

export function hostAndPort(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

export function isLoopback(address: string): boolean {
  return address.startsWith("127.") || address === "::1";
}

/** Returns the port, which for 0 is a free one. */
export async function tryListening(host: string, port: number): Promise<number> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(port, host), "listening");
  const bound = (server.address() as AddressInfo).port;
  await once(server.close(), "close");
  return bound;
}
