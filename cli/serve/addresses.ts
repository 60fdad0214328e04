import { once } from "node:events";
import { createServer, isIPv6 } from "node:net";

export function hostAndPort(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

export function isLoopback(address: string): boolean {
  return address.startsWith("127.") || address === "::1";
}

export async function tryListening(host: string, port: number): Promise<void> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(port, host), "listening");
  await once(server.close(), "close");
}
