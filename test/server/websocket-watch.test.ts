import { on, once } from "node:events";
import { text } from "node:stream/consumers";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { type ClientOptions, WebSocket } from "ws";
import { configMaps, named } from "../support/objects.ts";
import { type Api, type Body, newTenant, privateServer } from "../support/server.ts";

const ONE = "fieldSelector=metadata.name=one";
const WATCH = `${configMaps()}?watch=1&${ONE}`;

let api: Api;
let one: Body;
let tokenProtocol: string;
beforeAll(async () => {
  api = await newTenant();
  one = await api.create(configMaps(), named("one"));
  tokenProtocol = `base64url.bearer.authorization.k8s.io.${Buffer.from(api.token).toString("base64url")}`;
});

type Dial = ClientOptions & { protocols?: string[]; tenant?: Api };

/** With subprotocols, there is no Authorization header unless it is given. */
function dial(path: string, { protocols, tenant = api, headers, ...options }: Dial = {}): WebSocket {
  const authorization = protocols ? {} : { authorization: `Bearer ${tenant.token}` };
  const socket = new WebSocket(tenant.url + path, protocols, {
    ca: tenant.ca,
    origin: "https://elsewhere.example",
    headers: { ...authorization, ...headers },
    ...options,
  });
  onTestFinished(() => socket.on("error", () => {}).terminate());
  return socket;
}

async function refusal(socket: WebSocket) {
  const [, response] = await once(socket, "unexpected-response");
  const body = await text(response);
  return { status: response.statusCode, body: body && JSON.parse(body) };
}

async function firstEvent(socket: WebSocket) {
  return JSON.parse(String((await once(socket, "message"))[0]));
}

async function untilClosed(socket: WebSocket) {
  const events = [];
  socket.on("message", (data) => events.push(JSON.parse(String(data))));
  const [code, reason] = await once(socket, "close");
  return { events, code, reason: String(reason) };
}

test.each([
  WATCH,
  `/api/v1/configmaps?watch=true&${ONE}`,
  `/api/v1/watch/namespaces/default/configmaps?${ONE}`,
  "/api/v1/watch/namespaces/default/configmaps/one",
])("%s upgrades, from a foreign origin too", async (path) => {
  expect(await firstEvent(dial(path))).toEqual({ type: "ADDED", object: one });
});

test("without watch, an upgrade gets the plain list", async () => {
  expect(await refusal(dial(configMaps()))).toMatchObject({ status: 200, body: { kind: "ConfigMapList" } });
});

test("a handshake needs no Origin", async () => {
  const socket = dial(WATCH, { origin: undefined });
  await new Promise((resolve, reject) => socket.once("open", resolve).once("error", reject));
  expect(socket.readyState).toBe(socket.OPEN);
  socket.close();
});

test.each(["anything", "base64.binary.k8s.io"])(
  "a token as a subprotocol works beside %s, which is echoed",
  async (other) => {
    const socket = dial(WATCH, { protocols: [tokenProtocol, other] });
    expect(await firstEvent(socket)).toEqual({ type: "ADDED", object: one });
    expect(socket.protocol).toBe(other);
  },
);

test("the token's subprotocol needs exactly one companion", async () => {
  expect((await refusal(dial(WATCH, { protocols: [tokenProtocol] }))).status).toBe(401);
  expect((await refusal(dial(WATCH, { protocols: [tokenProtocol, "a", "b"] }))).status).toBe(400);
});

test("each event is one uncompressed text message of JSON that ends in a newline", async () => {
  const created = await Promise.all(
    [..."abc"].map((name) => api.create(configMaps(), named(name, { labels: { a: "" } }))),
  );
  const socket = dial(`${configMaps()}?watch=1&labelSelector=a`, { perMessageDeflate: true });
  const messages = on(socket, "message");
  for (const object of created) {
    const [data, isBinary] = (await messages.next()).value;
    expect([JSON.parse(data), isBinary, String(data).at(-1)]).toEqual([{ type: "ADDED", object }, false, "\n"]);
  }
  expect(socket.extensions).toBe("");
});

test("messages are binary when Accept is protobuf", async () => {
  const socket = dial(WATCH, { headers: { accept: "application/vnd.kubernetes.protobuf" } });
  const [data, isBinary] = await once(socket, "message");
  expect([isBinary, String(data.subarray(0, 7))]).toEqual([true, "\n\x05ADDED"]);
});

test("events can be Tables", async () => {
  const socket = dial(WATCH, { headers: { accept: "application/json;as=Table;v=v1;g=meta.k8s.io" } });
  const { object } = await firstEvent(socket);
  expect([object.kind, object.rows[0].cells[0]]).toEqual(["Table", "one"]);
});

test.each([
  [400, `${configMaps()}?watch=1&labelSelector=%3D`, {}],
  [401, WATCH, { authorization: "Bearer wrong" }],
  [403, WATCH, { "impersonate-user": "nobody" }],
])("an error before the upgrade is HTTP %i with a Status", async (code, path, headers) => {
  expect(await refusal(dial(path, { headers }))).toMatchObject({ status: code, body: { kind: "Status", code } });
});

test("an error after the upgrade is an ERROR event, then close 1000", async () => {
  await using server = await privateServer({ options: { historySeconds: 0.1 } });
  await server.api.create(configMaps(), named("one"));
  await server.api.until(`${configMaps()}?resourceVersion=1&limit=1`, ({ status }) => status === 410);
  expect(await untilClosed(dial(`${WATCH}&resourceVersion=1`, { tenant: server.api }))).toMatchObject({
    events: [{ type: "ERROR", object: { code: 410, reason: "Expired" } }],
    code: 1000,
  });
});

test("timeoutSeconds ends in close 1000, with no reason", async () => {
  const events = [{ type: "ADDED", object: one }];
  expect(await untilClosed(dial(`${WATCH}&timeoutSeconds=1`))).toEqual({ events, code: 1000, reason: "" });
});

test("a client's messages are ignored, and its ping gets a pong", async () => {
  const socket = dial(`${configMaps()}?watch=1&fieldSelector=metadata.name=later`);
  await once(socket, "open");
  const event = firstEvent(socket);
  for (const message of ["ping", Buffer.from([0, 1])]) socket.send(message);
  socket.ping("there?");
  expect(String((await once(socket, "pong"))[0])).toBe("there?");
  const object = await api.create(configMaps(), named("later"));
  expect(await event).toEqual({ type: "ADDED", object });
});

test("a reader that pauses gets the whole of a long watch over one socket", async () => {
  const tenant = await newTenant();
  const count = 60;
  const data = { a: "x".repeat(1e6) };
  for (let i = 0; i < count; i++) await tenant.create(configMaps(), { ...named(`c${i}`), data });
  const socket = dial(`${configMaps()}?watch=1`, { tenant });
  const messages = on(socket, "message");
  await once(socket, "open");
  socket.pause();
  await tenant.create(configMaps(), named("later"));
  socket.resume();

  const names = [];
  while (names.at(-1) !== "later") {
    const { object } = JSON.parse(String((await messages.next()).value[0]));
    names.push(object.metadata.name);
  }
  expect(names.filter((name) => /^c\d/.test(name))).toHaveLength(count);
  await tenant.create(configMaps(), named("last"));
  expect(String((await messages.next()).value[0])).toContain('"last"');
});
