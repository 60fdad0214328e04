import type { RequestListener } from "node:http";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import Provider from "oidc-provider";
import { expect, onTestFinished, test } from "vitest";
import { Api, trust } from "../support/api.ts";
import { httpsServer } from "../support/https.ts";
import { AUTHN, CORE, grant, TENANTS, untilClosed, whoIs } from "../support/identity.ts";
import { newTenant, privateServer, rootTenant } from "../support/server.ts";

const CLIENT = { client_id: "kubectl", client_secret: "shared", redirect_uris: ["https://client.example/back"] };

async function newKey(kid: string) {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  return { privateKey, jwk: { ...(await exportJWK(privateKey)), kid } };
}

/** A real provider, under a CA of its own. */
async function startProvider() {
  let handle: RequestListener;
  let key: Awaited<ReturnType<typeof newKey>>;
  const paths: string[] = [];
  const server = await httpsServer((request, response) => {
    paths.push(request.url ?? "");
    handle(request, response);
  });
  onTestFinished(() => server[Symbol.dispose]());
  const { url } = server;
  trust(atob(server.caBundle));

  async function rotate(kid: string) {
    key = await newKey(kid);
    handle = new Provider(url, {
      clients: [CLIENT],
      jwks: { keys: [key.jwk] },
      claims: { openid: ["sub", "email", "email_verified", "groups"] },
      conformIdTokenClaims: false,
      ttl: { IdToken: 600, AccessToken: 600, Grant: 600, Interaction: 600, Session: 600 },
      findAccount: (_context: unknown, sub: string) => ({
        accountId: sub,
        claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, groups: ["dev"] }),
      }),
    }).callback();
  }
  await rotate("first");

  return {
    entry: { url, audiences: [CLIENT.client_id], certificateAuthority: atob(server.caBundle) },
    rotate,
    logIn: (login: string) => logIn(url, login),
    keyFetches: () => paths.filter((path) => path === "/jwks").length,
    /** Claims that the provider itself would not issue, under its key. */
    sign: (claims: object, header: object = {}, by: CryptoKey | Uint8Array = key.privateKey) =>
      new SignJWT({ iss: url, aud: CLIENT.client_id, sub: "ann", exp: Math.floor(Date.now() / 1000) + 600, ...claims })
        .setProtectedHeader({ alg: "RS256", kid: key.jwk.kid, ...header })
        .sign(by),
  };
}

/** The authorization code flow, as a browser and kubelogin would go through it. */
async function logIn(issuer: string, login: string): Promise<string> {
  const [redirect_uri = ""] = CLIENT.redirect_uris;
  const cookies = new Map<string, string>();
  const prompts = ["login", "consent"];
  let next = `/auth?${new URLSearchParams({ client_id: CLIENT.client_id, response_type: "code", scope: "openid", redirect_uri })}`;
  while (!next.startsWith(redirect_uri)) {
    const form = next.includes("/interaction/") && new URLSearchParams({ prompt: prompts.shift() ?? "", login });
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(new URL(next, issuer), {
      redirect: "manual",
      headers,
      ...(form && { method: "POST", body: form }),
    });
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.split("=", 1).join(), cookie.split(";", 1).join());
    next = response.headers.get("location") ?? expect.fail(await response.text());
  }
  const code = new URL(next).searchParams.get("code") ?? expect.fail(next);
  const answer = await fetch(`${issuer}/token`, {
    method: "POST",
    headers: { authorization: `Basic ${btoa(`${CLIENT.client_id}:${CLIENT.client_secret}`)}` },
    body: new URLSearchParams({ grant_type: "authorization_code", code, redirect_uri }),
  });
  return (await answer.json()).id_token;
}

const setIssuers = ({ name }: Api, ...issuers: object[]) =>
  rootTenant().patch(`${TENANTS}/${name}`, "merge", { spec: { issuers } });

test("a user logs in at the tenant's provider, and is known by the claims that the tenant maps", async () => {
  const { entry, logIn, keyFetches } = await startProvider();
  const [admin, token] = [await newTenant({ issuers: [entry] }), await logIn("ann")];
  const users = await Promise.all(Array.from({ length: 8 }, () => whoIs(admin, token)));
  expect(users).toEqual(Array(8).fill({ username: `${entry.url}#ann`, groups: ["system:authenticated"] }));

  await setIssuers(admin, {
    ...entry,
    usernameClaim: "email",
    uidClaim: "sub",
    groupsClaim: "groups",
    groupsPrefix: "idp:",
  });
  expect(await whoIs(admin, token)).toEqual({
    username: "ann@example.com",
    uid: "ann",
    groups: ["idp:dev", "system:authenticated"],
  });
  expect(keyFetches()).toBe(1);
  expect(await whoIs(await newTenant(), token)).toBe(401);

  await grant(admin, "ann", "ann@example.com", { apiGroups: [""], resources: ["secrets"], verbs: ["watch"] });
  const watch = await admin.as(token).watch(`${CORE}/secrets?watch=1`);
  await setIssuers(admin);
  expect(await untilClosed(watch)).toEqual([]);
  expect(await whoIs(admin, token)).toBe(401);
});

test("a new key is picked up at once, and unknown keys do not make the server hammer the provider", async () => {
  const { entry, logIn, rotate, sign, keyFetches } = await startProvider();
  const admin = await newTenant({ issuers: [entry] });
  expect(await whoIs(admin, await logIn("ann"))).toHaveProperty("username");
  await rotate("second");
  expect(await whoIs(admin, await logIn("ann"))).toHaveProperty("username");
  const forged = await Promise.all(Array.from({ length: 30 }, (_, n) => sign({}, { kid: `unknown-${n}` })));
  expect(new Set(await Promise.all(forged.map((token) => whoIs(admin, token))))).toEqual(new Set([401]));
  expect(keyFetches()).toBeLessThanOrEqual(3);
});

test("a wrong algorithm, key, issuer, audience, time or claim is a 401, and so is any system: name", async () => {
  const { entry, sign } = await startProvider();
  const mapping = { usernameClaim: "email", groupsClaim: "groups", requiredClaims: { org: "acme" } };
  const admin = await newTenant({ issuers: [{ ...entry, ...mapping }] });
  const good = { email: "ann@example.com", org: "acme" };
  expect((await whoIs(admin, await sign({ ...good, groups: "dev" }, { kid: undefined }))).groups).toContain("dev");
  const changes = [
    { iss: `${entry.url}/other` },
    { aud: "other" },
    { exp: Math.floor(Date.now() / 1000) - 1 },
    { exp: undefined },
    { nbf: 2 ** 32 },
    { org: "other" },
    { email: undefined },
    { email_verified: false },
    { email: "system:kube-scheduler" },
    { groups: ["dev", "system:masters"] },
    { groups: [1] },
  ];
  for (const change of changes)
    expect(await whoIs(admin, await sign({ ...good, ...change })), JSON.stringify(change)).toBe(401);
  const audited = async () => JSON.stringify((await admin.get("/audit")).body);
  await expect.poll(audited).toMatch(/"authentication.edgeplane.dev\/refusal":"[^}]*aud\\" claim/);
  expect(await whoIs(admin, await sign(good, { alg: "HS256" }, new Uint8Array(32)))).toBe(401);
  expect(await whoIs(admin, await sign(good, {}, (await newKey("first")).privateKey))).toBe(401);
  await setIssuers(admin, { ...entry, algorithms: ["ES256"] });
  expect(await whoIs(admin, await sign(good))).toBe(401);
});

test("a review says why an issuer's keys cannot be had", async () => {
  const { entry, sign } = await startProvider();
  using stranger = await httpsServer(() => {});
  const admin = await newTenant();
  const why = async (token: string) => (await admin.create(`${AUTHN}/tokenreviews`, { spec: { token } })).status.error;
  await setIssuers(
    admin,
    { ...entry, certificateAuthority: atob(stranger.caBundle) },
    { ...entry, url: `${entry.url}/` },
  );
  expect(await why(await sign({}))).toMatch(/cannot get the issuer's keys.*certificate/);
  expect(await why(await sign({ iss: `${entry.url}/` }))).toContain("names another issuer");
});

test("the operator gives root its issuers", async () => {
  const { entry, logIn } = await startProvider();
  await expect(privateServer({ options: { rootIssuers: [{ ...entry, audiences: [] }] } })).rejects.toThrow(
    "issuers[0].audiences",
  );
  await using server = await privateServer({ options: { rootIssuers: [{ ...entry, usernamePrefix: "staff:" }] } });
  const token = await logIn("ann");
  expect(await whoIs(new Api(server.root), token)).toHaveProperty("username", "staff:ann");
  expect(await whoIs(server.api, token)).toBe(401);
});
