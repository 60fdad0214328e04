import { randomInt } from "node:crypto";
import { tryListening } from "../../cli/serve/addresses.ts";

const given = new Set<number>();

/** For a process that must keep its port across restarts. Below the range of outgoing connections, which could take it. */
export async function freePort(): Promise<number> {
  const port = randomInt(10_000, 32_000);
  const isFree =
    !given.has(port) &&
    (await tryListening("127.0.0.1", port).then(
      () => true,
      () => false,
    ));
  given.add(port);
  return isFree ? port : freePort();
}
