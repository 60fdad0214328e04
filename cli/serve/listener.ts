import { spawn } from "node:child_process";
import { once } from "node:events";

/** A socket that listens, and on which this process accepts nothing. */
export interface Listener {
  readonly fd: number;
  readonly port: number;
  close(): void;
}

/** Node accepts on every socket that it listens on, but not on a bare handle that it was sent. */
const OPENER = `
const server = require("node:net").createServer((socket) => socket.destroy());
server.listen({ host: process.argv[1], port: Number(process.argv[2]), backlog: 65535 }, () =>
  process.send(server.address().port, server._handle, () => process.exit()));`;

/** One workerd after another inherits it. Between two of them, new connections wait instead of being refused. */
export async function holdListener(host: string, port: number): Promise<Listener> {
  const opener = spawn(process.execPath, ["--input-type=commonjs", "-e", OPENER, host, String(port)], {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  let listener: Listener | undefined;
  opener.on("message", (bound: number, handle: Omit<Listener, "port">) => {
    listener = { fd: handle.fd, port: bound, close: () => handle.close() };
  });
  await once(opener, "close");
  if (!listener) throw new Error(`cannot listen on ${host} port ${port}`);
  return listener;
}
