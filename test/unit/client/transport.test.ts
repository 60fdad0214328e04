import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Client, type ClientOptions, core, NetworkError } from "../../../client/index.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function answering(answer: (request: Request) => Response, options: Partial<ClientOptions> = {}) {
  const fetch = vi.fn(answer);
  return { fetch, client: new Client({ server: "https://api.test/clusters/a/", fetch, ...options }) };
}

const busy = (seconds: string) => new Response("slow down\n", { status: 429, headers: { "Retry-After": seconds } });

test("waits as long as Retry-After says, then sends the same body", async () => {
  const { client, fetch } = answering(() => Response.json({}));
  fetch.mockReturnValueOnce(busy("2"));
  const answer = client.request("/x", { method: "POST", body: { a: 1 } });
  await vi.advanceTimersByTimeAsync(1999);
  expect(fetch).toHaveBeenCalledTimes(1);
  await vi.advanceTimersByTimeAsync(1);
  await answer;
  expect(await fetch.mock.calls[1]?.[0].text()).toBe('{"a":1}');
});

test("hands over the refusal, with no timer, when retries are off or the wait is too long", async () => {
  for (const { client } of [answering(() => busy("1"), { retries: 0 }), answering(() => busy("3600"))])
    await expect(client.request("/x")).rejects.toMatchObject({ reason: "TooManyRequests", message: "slow down" });
  expect(vi.getTimerCount()).toBe(0);
});

test("a rate limit lets a burst through and spaces out the rest", async () => {
  const { client, fetch } = answering(() => Response.json({}), { rateLimit: { perSecond: 10, burst: 3 } });
  for (let i = 0; i < 6; i++) void client.request("/x");
  await vi.advanceTimersByTimeAsync(0);
  expect(fetch).toHaveBeenCalledTimes(3);
  await vi.advanceTimersByTimeAsync(200);
  expect(fetch).toHaveBeenCalledTimes(5);
});

test("a network failure, a body that is not JSON and an abort are not refusals", async () => {
  const { client } = answering(() => {
    throw new TypeError("fetch failed");
  });
  await expect(client.request("/x")).rejects.toBeInstanceOf(NetworkError);
  await expect(answering(() => new Response("<html>")).client.request("/x")).rejects.toBeInstanceOf(NetworkError);
  await expect(client.request("/x", { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });
});

test("a name cannot address anything but its object", async () => {
  const { client, fetch } = answering(() => Response.json({}));
  const pods = client.resource(core.pods, "n");
  for (const name of ["", ".", "..", "a/b", {}]) await expect(pods.delete(name)).rejects.toThrow("invalid name");
  await pods.get("a?b#c");
  expect(fetch.mock.calls.map(([{ url }]) => url)).toEqual([
    "https://api.test/clusters/a/api/v1/namespaces/n/pods/a%3Fb%23c",
  ]);
});
