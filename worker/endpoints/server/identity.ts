import { Hono } from "hono";
import * as v from "valibot";
import { MAX_TOKEN_SECONDS } from "../../../apis/authentication/index.ts";
import { timestamp } from "../../../machinery/object.ts";
import { badRequest } from "../../../machinery/status.ts";
import type { Authenticator } from "../../auth/authenticator.ts";
import { assertMayImpersonate } from "../../auth/impersonation.ts";
import { annotateIssued, TokenRefused } from "../../auth/tokens/credential.ts";
import { type Keyring, keyringOf, retireFormerKeys, rotateKeys } from "../../auth/tokens/keyring.ts";
import { revoke } from "../../auth/tokens/revocations.ts";
import type { SigningKeys } from "../../auth/tokens/signing-keys.ts";
import { signUserToken } from "../../auth/tokens/user-tokens.ts";
import type { Call } from "../../contracts/call.ts";
import type { ApiCall, ApiEnv } from "../request/call.ts";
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

async function readWish<T>(call: ApiCall, schema: v.GenericSchema<unknown, T>): Promise<T> {
  const result = v.safeParse(schema, await decodeBody(call, {}), { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw badRequest(`${v.getDotPath(issue) ?? "the body"}: ${issue.message.slice(0, MAX_NAME_LENGTH)}`);
}

/** A token is a way to act as someone, so it takes the same rights. */
async function createToken(keys: SigningKeys, call: ApiCall): Promise<Response> {
  const { expirationSeconds, ...user } = await readWish(call, tokenWish);
  assertMayImpersonate(call, user.username, user.groups);
  const { token, id, expiresAt } = await signUserToken(keys, call, user, expirationSeconds);
  annotateIssued(call, id);
  return Response.json({ id, ...user, expirationTimestamp: timestamp(expiresAt), token }, { status: 201 });
}

async function identify(
  authenticator: Authenticator,
  call: ApiCall,
  token: string,
): Promise<{ id: string; expiresAt: number }> {
  const { signed, expiresAt } = await authenticator.read(call, token).catch((error) => {
    throw error instanceof TokenRefused ? badRequest(`the token is no good as it is: ${error.message}`) : error;
  });
  if (!signed) throw badRequest("only its own issuer can revoke an OIDC token");
  return { id: signed.id, expiresAt };
}

async function revokeToken(authenticator: Authenticator, call: ApiCall): Promise<Response> {
  const wish = await readWish(call, revocationWish);
  // An id does not tell how long its token lasts.
  const { id, expiresAt } =
    "token" in wish
      ? await identify(authenticator, call, wish.token)
      : { id: wish.id.toLowerCase(), expiresAt: call.now() + MAX_TOKEN_SECONDS * 1000 };
  await revoke(call.cluster, id, expiresAt);
  return Response.json({ id, rememberedUntil: timestamp(expiresAt) }, { status: 201 });
}

function showKeys(call: Call, { current, former }: Keyring, status = 200): Response {
  const trusted = former.filter(({ until }) => until > call.now());
  const shown = trusted.map(({ id, until }) => ({ id, trustedUntil: timestamp(until) }));
  return Response.json({ current, former: shown }, { status });
}

/** edgeplane's own tokens. They are no resources, so that a tenant's discovery shows Kubernetes' groups alone. */
export function identity(keys: SigningKeys, authenticator: Authenticator): Hono<ApiEnv> {
  return new Hono<ApiEnv>()
    .post("/identity/tokens", ({ var: { call } }) => createToken(keys, call))
    .post("/identity/revocations", ({ var: { call } }) => revokeToken(authenticator, call))
    .get("/identity/keys", ({ var: { call } }) => showKeys(call, keyringOf(call.cluster)))
    .post("/identity/keys", async ({ var: { call } }) => {
      const { overlapSeconds } = await readWish(call, rotationWish);
      return showKeys(call, await rotateKeys(call, overlapSeconds * 1000), 201);
    })
    .delete("/identity/keys", async ({ var: { call } }) => showKeys(call, await retireFormerKeys(call.cluster)));
}
