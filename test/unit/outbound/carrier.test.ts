import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createCarrier } from "../../../cli/serve/carrier.ts";
import { createAuthority } from "../../../cli/serve/x509.ts";
import { CARRIAGE_HEADER } from "../../../machinery/outbound.ts";

test("a worker that hangs up on a refused upgrade does not end the launcher", async () => {
  const dir = mkdtempSync(join(tmpdir(), "carrier-"));
  const carrier = createCarrier(createAuthority("front-proxy"));
  onTestFinished(() => void carrier.close(() => rmSync(dir, { recursive: true })));
  await once(carrier.listen(join(dir, "socket")), "listening");

  // Refused before anything is dialled.
  const carriage = encodeURIComponent(JSON.stringify({ url: "https://127.0.0.1/", allowPrivateAddresses: false }));
  const head = `GET / HTTP/1.1\r\nhost: c\r\nconnection: upgrade\r\nupgrade: websocket\r\n${CARRIAGE_HEADER}: ${carriage}`;
  const worker = connect(join(dir, "socket"), () => worker.write(`${head}\r\n\r\n`, () => worker.destroy()));
  const [, socket] = await once(carrier, "upgrade");
  // An error that nobody handles fails the run.
  expect(await new Promise((resolve) => socket.on("close", resolve))).toBe(true);
});
