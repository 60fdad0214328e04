import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { fetchWithTls } from "../../../client/node/fetch.ts";

test("an abort closes a stream's connection, also after a collection of garbage", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  let isClosed = false;
  const server = createServer((_, response) => response.on("close", () => (isClosed = true)).write("a"));
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const closer = new AbortController();
  const open = () => fetchWithTls(new Request(`http://127.0.0.1:${server.address().port}`, closer), {}, {});
  (await open()).body.pipeTo(new WritableStream()).catch(() => {});
  for (let i = 0; i < 2; i++) await sleep(20).then(() => collect());
  closer.abort();
  await expect.poll(() => isClosed).toBe(true);
});
