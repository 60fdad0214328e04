// These wait for the server's own timers, side by side.
import { once } from "node:events";
import { request } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { configMaps, named, repeat } from "../support/objects.ts";
import { newTenant } from "../support/server.ts";

const WATCH = `${configMaps()}?watch=1&labelSelector=none`;

test.concurrent("a quiet watch that asks for no bookmarks has a heartbeat, in every framing", async () => {
  const api = await newTenant();
  async function firstBytes(accept: string): Promise<string> {
    const reader = (await api.fetch(WATCH, { headers: { accept } })).body?.getReader();
    const { value } = await reader.read();
    await reader.cancel();
    return Buffer.from(value).toString();
  }
  const headers = { authorization: `Bearer ${api.token}`, origin: api.url };
  const socket = new WebSocket(api.url.replace("https", "wss") + WATCH, { headers });
  const [json, protobuf, [message]] = await Promise.all([
    firstBytes("application/json"),
    firstBytes("application/vnd.kubernetes.protobuf"),
    once(socket, "message"),
  ]);
  socket.close();
  expect([json, protobuf, JSON.parse(message.data).type]).toEqual([
    " ",
    expect.stringContaining("BOOKMARK"),
    "BOOKMARK",
  ]);
});

test.concurrent("a list that is left unread is cut off at the write deadline", { timeout: 120_000 }, async () => {
  const api = await newTenant();
  await repeat(30, (i) => api.create(configMaps(), { ...named(`c${i}`), data: { text: "x".repeat(1_000_000) } }));
  const headers = { authorization: `Bearer ${api.token}` };
  const [response] = await once(request(api.url + configMaps(), { headers, ca: api.ca }).end(), "response");
  await sleep(40_000);
  await expect(response.toArray()).rejects.toThrow("aborted");
});
