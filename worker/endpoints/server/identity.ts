import { Hono } from "hono";
import * as v from "valibot";
import { MAX_TOKEN_SECONDS } from "../../../apis/authentication/index.ts";
import { timestamp } from "../../../machinery/object.ts";
import { badRequest } from "../../../machinery/status.ts";
import { readToken } from "../../auth/authenticator.ts";
import { assertMayImpersonate } from "../../auth/impersonate.ts";
import { annotateIssued, TokenRefused } from "../../auth/tokens/credential.ts";
import { type Keyring, keyringOf, retireFormerKeys, rotateKeys } from "../../auth/tokens/keyring.ts";
import { revoke } from "../../auth/tokens/revocations.ts";
import { signUserToken } from "../../auth/tokens/user-tokens.ts";
import type { ApiEnv, Exchange } from "../request/call.ts";
import { decodeBody } from "../request/decode.ts";

const USUAL_TOKEN_SECONDS = 86_400;
const USUAL_OVERLAP_SECONDS = 30 * 86_400;
/** Together they keep a token within what a header can carry. */
const MAX_NAME_LENGTH = 256;
const MAX_GROUPS = 32;

const name = v.pipe(
  v.string(),
  v.nonEmpty(),
  v.maxBytes(MAX_NAME_LENGTH),
  v.regex(/^\P{Cc}*$/u, "has a control character"),
);
const seconds = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(MAX_TOKEN_SECONDS));
const tokenWish = v.strictObject({
  username: name,
  groups: v.optional(v.pipe(v.array(name), v.maxLength(MAX_GROUPS)), []),
  expirationSeconds: v.optional(v.pipe(seconds, v.minValue(1)), USUAL_TOKEN_SECONDS),
});
const revocationWish = v.union(
  [v.strictObject({ token: v.string() }), v.strictObject({ id: v.pipe(v.string(), v.uuid()) })],
  "must have either a token or an id, which is a UUID",
);
const rotationWish = v.strictObject({ overlapSeconds: v.optional(seconds, USUAL_OVERLAP_SECONDS) });

async function readWish<T>(exchange: Exchange, schema: v.GenericSchema<unknown, T>): Promise<T> {
  const result = v.safeParse(schema, await decodeBody(exchange, {}), { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw badRequest(`${v.getDotPath(issue) ?? "the body"}: ${issue.message.slice(0, MAX_NAME_LENGTH)}`);
}

/** A token is a way to act as someone, so it takes the same rights. */
async function createToken(exchange: Exchange): Promise<Response> {
  const { expirationSeconds, ...user } = await readWish(exchange, tokenWish);
  assertMayImpersonate(exchange, user.username, user.groups);
  const { token, id, expiresAt } = await signUserToken(
    exchange.runtime.secret,
    exchange.cluster,
    user,
    expirationSeconds,
  );
  annotateIssued(exchange, id);
  return Response.json({ id, ...user, expirationTimestamp: timestamp(expiresAt), token }, { status: 201 });
}

async function identify(exchange: Exchange, token: string): Promise<{ id: string; expiresAt: number }> {
  const { signed, expiresAt } = await readToken(exchange, token).catch((error) => {
    throw error instanceof TokenRefused ? badRequest(`the token is no good as it is: ${error.message}`) : error;
  });
  if (!signed) throw badRequest("only its own issuer can revoke an OIDC token");
  return { id: signed.id, expiresAt };
}

async function revokeToken(exchange: Exchange): Promise<Response> {
  const wish = await readWish(exchange, revocationWish);
  // An id does not tell how long its token lasts.
  const { id, expiresAt } =
    "token" in wish
      ? await identify(exchange, wish.token)
      : { id: wish.id.toLowerCase(), expiresAt: Date.now() + MAX_TOKEN_SECONDS * 1000 };
  await revoke(exchange.cluster, id, expiresAt);
  return Response.json({ id, rememberedUntil: timestamp(expiresAt) }, { status: 201 });
}

function showKeys({ current, former }: Keyring, status = 200): Response {
  const trusted = former.filter(({ until }) => until > Date.now());
  const shown = trusted.map(({ id, until }) => ({ id, trustedUntil: timestamp(until) }));
  return Response.json({ current, former: shown }, { status });
}

/** edgeplane's own tokens. They are no resources, so that a tenant's discovery shows Kubernetes' groups alone. */
export const identity = new Hono<ApiEnv>()
  .post("/identity/tokens", ({ env }) => createToken(env))
  .post("/identity/revocations", ({ env }) => revokeToken(env))
  .get("/identity/keys", ({ env }) => showKeys(keyringOf(env.cluster)))
  .post("/identity/keys", async ({ env }) => {
    const { overlapSeconds } = await readWish(env, rotationWish);
    return showKeys(await rotateKeys(env.cluster, overlapSeconds * 1000), 201);
  })
  .delete("/identity/keys", async ({ env }) => showKeys(await retireFormerKeys(env.cluster)));
