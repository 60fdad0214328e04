import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { Client, core, Informer } from "../../../client/index.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const backoff = { initialMs: 0, mostMs: 0 };
const pod = (name: string, resourceVersion: string, uid = name) => ({ metadata: { name, resourceVersion, uid } });
const list = (resourceVersion: string, ...items: object[]) => Response.json({ metadata: { resourceVersion }, items });
const line = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;
const stream = (...lines: string[]) => new Response(lines.join(""));
const expired = line("ERROR", { kind: "Status", code: 410, reason: "Expired" });

/** Gives these answers in turn, then streams that stay silent. */
function scripted(...answers: Response[]) {
  const asked: (string | null)[] = [];
  const fetch = ({ url }: Request) => {
    asked.push(new URL(url).searchParams.get("resourceVersion"));
    return answers.shift() ?? new Response(new ReadableStream());
  };
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const client = new Client({ server: "https://api.test", token: "a?b>", fetch });
  return { asked, stop, signal: stop.signal, pods: client.resource(core.pods) };
}

test("resumes from the last whole event or bookmark, and reports the outage", async () => {
  const { pods, asked, signal } = scripted(
    list("1"),
    stream(line("ADDED", pod("a", "2")), line("BOOKMARK", pod("", "7")), '{"type":"ADD'),
    new Response("", { status: 503 }),
    stream(line("ADDED", pod("b", "8"))),
  );
  const [states, seen]: [string[], string[]] = [[], []];
  for await (const event of pods.watch({ backoff, signal, onState: (state) => states.push(state) }))
    if (seen.push(`${event.type} ${event.resourceVersion}`) === 3) break;
  expect(seen).toEqual(["SYNC 1", "ADDED 2", "ADDED 8"]);
  expect(asked).toEqual([null, "1", "7", "7"]);
  expect(states).toEqual(["connecting", "live", "reconnecting", "reconnecting", "live"]);
});

test("replaces a connection that has died in silence, and leaves no timer", async () => {
  vi.useFakeTimers();
  const { pods, asked, signal, stop } = scripted();
  const pending = pods.watch({ resourceVersion: "5", timeoutSeconds: 10, signal }).next();
  await vi.advanceTimersByTimeAsync(41_000);
  expect(asked).toEqual(["5", "5"]);
  stop.abort();
  expect([(await pending).done, vi.getTimerCount()]).toEqual([true, 0]);
});

test("backs off from a server that ends every watch at once", async () => {
  vi.useFakeTimers();
  const { pods, asked, signal } = scripted(...Array.from({ length: 100 }, () => stream()));
  void pods.watch({ resourceVersion: "5", signal }).next();
  await vi.advanceTimersByTimeAsync(10_000);
  expect(asked.length).toBeGreaterThan(3);
  expect(asked.length).toBeLessThan(10);
});

test("a standard WebSocket carries the token as a protocol and the media type in the query", async () => {
  const opened = Promise.withResolvers<[string, string[]]>();
  vi.stubGlobal(
    "WebSocket",
    class extends EventTarget {
      constructor(url: string, protocols: string[]) {
        super();
        opened.resolve([url, protocols]);
      }
      close() {}
    },
  );
  const { pods, signal } = scripted();
  void pods.watchTable({ over: "websocket", resourceVersion: "1", signal }).next();
  const [url, protocols] = await opened.promise;
  expect(new URL(url).protocol).toBe("wss:");
  expect(new URL(url).searchParams.get("accept")).toContain("as=Table");
  expect(protocols).toContain("base64url.bearer.authorization.k8s.io.YT9iPg");
});

test("after a 410 an informer announces exactly what it missed", async () => {
  const { pods, signal } = scripted(
    list("4", pod("same", "1"), pod("gone", "2"), pod("changed", "3"), pod("reborn", "4")),
    stream(expired),
    list("9", pod("same", "1"), pod("changed", "6"), pod("reborn", "8", "other"), pod("new", "9")),
  );
  const informer = new Informer(pods, { backoff, onError: () => {} });
  const seen: string[] = [];
  informer.subscribe(() => {
    throw new Error("one subscriber's fault harms no other");
  });
  informer.subscribe(({ type, object }) => seen.push(`${type} ${object.metadata.name}`));
  void informer.run(signal);
  await vi.waitFor(() =>
    expect(seen.slice(4)).toEqual(["deleted gone", "updated changed", "deleted reborn", "added reborn", "added new"]),
  );
});

test("an informer replays its cache to a late subscriber, resyncs, lists by label and stops", async () => {
  vi.useFakeTimers();
  const labelled = { metadata: { name: "b", namespace: "n", labels: { tier: "web" } } };
  const { pods, signal, stop } = scripted(list("1", pod("a", "1"), labelled));
  const informer = new Informer(pods, { resyncMs: 1000 });
  const running = informer.run(signal);
  await informer.synced;
  const seen: string[] = [];
  informer.subscribe(({ type }) => seen.push(type));
  await vi.advanceTimersByTimeAsync(1000);
  expect(seen).toEqual(["added", "added", "updated", "updated"]);
  expect(informer.lister.list({ labelSelector: "tier in (web)" })).toMatchObject([labelled]);
  expect(informer.lister.list({ namespace: "n" })).toEqual([informer.lister.get("n/b")]);
  stop.abort();
  await running;
  expect(informer.state).toBe("stopped");
});
