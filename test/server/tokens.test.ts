import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createRemoteJWKSet, decodeJwt, decodeProtectedHeader, jwtVerify, SignJWT, UnsecuredJWT } from "jose";
import { expect, inject, test } from "vitest";
import { WebSocket } from "ws";
import { SigningKeys } from "../../worker/auth/tokens/signing-keys.ts";
import { accountToken, CORE, grant, userToken, whoIs } from "../support/identity.ts";
import { newTenant, privateServer, rootTenant } from "../support/server.ts";

// workerd has it, and Node 24 does not.
Uint8Array.fromHex ??= (hex) => new Uint8Array(Buffer.from(hex, "hex"));

const secret = readFileSync(join(inject("server").dataDir, "secret"), "utf8").trim();
const keys = new SigningKeys({ get: async () => secret });
/** A tenant's first key has the tenant's id. */
const keyOf = (id: string) => [
  { identity: id, trust: { first: "" } },
  { keyId: id, secret: "" },
];
const now = () => Math.floor(Date.now() / 1000);

test.each(["user", "account"])(
  "with the right key, a %s token of the wrong algorithm, issuer, audience or time is a 401",
  async (kind) => {
    const admin = await newTenant();
    const good = kind === "user" ? admin.token : await accountToken(admin);
    const { alg = "", kid = "" } = decodeProtectedHeader(good);
    const pair = await keys.accountKey(...keyOf(kid));
    const key = kind === "user" ? await keys.userKey(...keyOf(kid)) : pair.privateKey;
    const sign = (change: object, header = { alg, kid }, by = key) =>
      new SignJWT({ ...decodeJwt(good), ...change }).setProtectedHeader(header).sign(by);

    expect(await whoIs(admin, await sign({}))).toHaveProperty("username");
    const publicAsSecret = new TextEncoder().encode(JSON.stringify(pair.jwk));
    const bad = [
      await sign({ iss: "https://elsewhere.example/clusters/other" }),
      await sign({ aud: ["other"] }),
      await sign({ exp: now() - 1 }),
      await sign({ exp: undefined }),
      await sign({ nbf: now() + 3600 }),
      await sign({}, { alg, kid: "unknown" }),
      await sign({}, { alg, kid: "root-secret" }),
      await sign({}, { alg: "HS512", kid }, await keys.userKey(...keyOf(kid))),
      await sign({}, { alg: "HS256", kid }, publicAsSecret),
      new UnsecuredJWT(decodeJwt(good)).encode(),
      `${Buffer.from(JSON.stringify({ alg: "none", kid })).toString("base64url")}.${good.split(".")[1]}.`,
      `${good.split(".", 2).join(".")}.${(await sign({ sub: "eve" })).split(".")[2]}`,
      `${good.split(".", 2).join(".")}.AA`,
      "a.b.c",
      "....",
    ];
    for (const [index, token] of bad.entries()) expect(await whoIs(admin, token), `token ${index}`).toBe(401);
  },
);

test("others verify a ServiceAccount's token through its issuer, across a rotation", async () => {
  const admin = await newTenant();
  const before = await accountToken(admin, "default", { audiences: ["vault"] });
  await admin.create("/identity/keys", {});
  const after = await accountToken(admin, "default", { audiences: ["vault"] });
  expect(decodeProtectedHeader(after).kid).not.toBe(decodeProtectedHeader(before).kid);

  const { issuer, jwks_uri } = await (await fetch(`${decodeJwt(before).iss}/.well-known/openid-configuration`)).json();
  const verify = (token: string) =>
    jwtVerify(token, createRemoteJWKSet(new URL(jwks_uri)), { issuer, audience: "vault" });
  for (const token of [before, after])
    expect((await verify(token)).payload.sub).toBe("system:serviceaccount:default:default");
  expect(await (await fetch(jwks_uri)).text()).not.toContain('"d"');
  await admin.delete("/identity/keys");
  await expect(verify(before)).rejects.toThrow("no applicable key");
});

test("tokens of a former key last until the overlap ends", async () => {
  const admin = await newTenant();
  await admin.create("/identity/keys", { overlapSeconds: 3 });
  const fresh = await userToken(admin, "ann");
  await admin.until("/api", ({ status }) => status === 401);
  expect(await whoIs(admin, fresh)).toHaveProperty("username", "ann");
});

test("a token is revoked by itself or by its id, and others stay good", async () => {
  const admin = await newTenant();
  const [a, b, c] = [await userToken(admin, "ann"), await accountToken(admin), await userToken(admin, "ann")];
  await admin.create("/identity/revocations", { id: decodeJwt(a).jti });
  for (const _ of [1, 2]) await admin.create("/identity/revocations", { token: b });
  expect([await whoIs(admin, a), await whoIs(admin, b), (await whoIs(admin, c)).username]).toEqual([401, 401, "ann"]);
});

test("a revocation is forgotten when its token has expired", async () => {
  const admin = await newTenant();
  const token = await userToken(admin, "ann", { expirationSeconds: 3 });
  const { kid = "" } = decodeProtectedHeader(token);
  const sameId = await new SignJWT({ ...decodeJwt(token), exp: now() + 600 })
    .setProtectedHeader({ alg: "HS256", kid })
    .sign(await keys.userKey(...keyOf(kid)));
  await admin.create("/identity/revocations", { token });
  expect(await whoIs(admin, sameId)).toBe(401);
  await admin.as(sameId).until("/api", ({ status }) => status === 200);
});

test("making a token takes the right to impersonate its user and groups", async () => {
  const admin = await newTenant();
  const ann = admin.as(await userToken(admin, "ann"));
  await grant(admin, "mint", "ann", { nonResourceURLs: ["/identity/tokens"], verbs: ["post"] });
  await grant(admin, "bob", "ann", {
    apiGroups: [""],
    resources: ["users"],
    resourceNames: ["bob"],
    verbs: ["impersonate"],
  });
  const wishes = [{ username: "bob" }, { username: "eve" }, { username: "bob", groups: ["system:masters"] }];
  const answers = await Promise.all(wishes.map((wish) => ann.post("/identity/tokens", wish)));
  expect(answers.map(({ status }) => status)).toEqual([201, 403, 403]);
});

test.each([
  ["tokens", null],
  ["tokens", { username: "" }],
  ["tokens", { username: "a", groups: "b" }],
  ["tokens", { username: "a", expirationSeconds: 1e20 }],
  ["revocations", {}],
  ["revocations", { id: "../tenant" }],
  ["revocations", { token: "x" }],
  ["keys", { overlapSeconds: -1 }],
])("a bad body for %s is a 400: %j", async (path, body) => {
  expect((await rootTenant().post(`/identity/${path}`, body)).status).toBe(400);
});

test("a WebSocket offers its token as a subprotocol, which is never echoed", async () => {
  const admin = await newTenant();
  const open = (token: string) =>
    new WebSocket(
      `${admin.url}${CORE}/serviceaccounts?watch=1`,
      [`base64url.bearer.authorization.k8s.io.${Buffer.from(token).toString("base64url")}`, "base64.binary.k8s.io"],
      { ca: admin.ca, origin: "https://console.example" },
    );
  const socket = open(admin.token);
  const [message] = await once(socket, "message");
  expect([socket.protocol, JSON.parse(message).type]).toEqual(["base64.binary.k8s.io", "ADDED"]);
  socket.close();
  await expect(once(open(rootTenant().token), "open")).rejects.toThrow("401");
});

test("CORS is off, unless the operator lists the origin", async () => {
  const origin = "https://console.example";
  const allowed = ({ headers }: { headers: Headers }) => headers.get("access-control-allow-origin");
  expect(allowed(await rootTenant().get("/api", { origin }))).toBeNull();

  await using server = await privateServer({ options: { corsOrigins: [origin], publicUrl: "https://api.example" } });
  const asked = { origin, "access-control-request-method": "PATCH", "access-control-request-headers": "authorization" };
  const preflight = await server.api.as("").send("OPTIONS", `${CORE}/pods/a`, undefined, asked);
  expect([preflight.status, allowed(preflight)]).toEqual([204, origin]);
  expect(preflight.headers.get("access-control-allow-headers")).toBe("authorization");
  for (const path of ["/api", "/missing", "/openapi/v3/api/v1", `${CORE}/secrets?watch=1&timeoutSeconds=1`])
    expect(allowed(await server.api.get(path, { origin })), path).toBe(origin);
  expect(allowed(await server.api.get("/api", { origin: `${origin}.org` }))).toBeNull();
  expect(decodeJwt(await accountToken(server.api)).iss).toBe("https://api.example/clusters/default");
});
