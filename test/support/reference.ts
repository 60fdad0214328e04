import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect } from "vitest";
import { ROOT, run } from "./process.ts";

/** Runs `test/reference/reference`. */
export async function reference(verb: "up" | "controllers" | "down", folder: string, ...args: string[]) {
  const { code, stderr } = await run(join(ROOT, "test/reference/reference"), [verb, folder, ...args]);
  expect(code, stderr).toBe(0);
}

/** The port, if it can be listened on. */
async function tryPort(wanted: number) {
  const server = createServer().listen(wanted, "127.0.0.1");
  const free = await once(server, "listening").then(
    () => (server.address() as AddressInfo).port,
    () => 0,
  );
  await new Promise((resolve) => server.close(resolve));
  return free;
}

/** The first of the three ports in a row that the reference takes. */
export async function referencePort(): Promise<number> {
  for (;;) {
    const port = await tryPort(0);
    if ((await tryPort(port + 1)) && (await tryPort(port + 2))) return port;
  }
}
