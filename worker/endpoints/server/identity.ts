import { Hono } from "hono";
import * as v from "valibot";
import { MAX_TOKEN_SECONDS } from "../../../apis/authentication/index.ts";
import { timestamp } from "../../../machinery/object.ts";
import { assertMayImpersonate } from "../../auth/impersonation.ts";
import { annotateIssued } from "../../auth/tokens/credential.ts";
import { type Keyring, keyringOf, retireFormerKeys, rotateKeys } from "../../auth/tokens/keyring.ts";
import type { SigningKeys } from "../../auth/tokens/signing-keys.ts";
import { signUserToken } from "../../auth/tokens/user-tokens.ts";
import type { Call } from "../../contracts/call.ts";
import type { ApiCall, ApiEnv } from "../request/call.ts";
import { readWish } from "../request/wish.ts";
import { type RevocationParts, serveRevocation } from "./revocation.ts";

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
const rotationWish = v.strictObject({ overlapSeconds: v.optional(seconds, USUAL_OVERLAP_SECONDS) });

/** A token is a way to act as someone, so it takes the same rights. */
async function createToken(keys: SigningKeys, call: ApiCall): Promise<Response> {
  const { expirationSeconds, ...user } = await readWish(call, tokenWish);
  assertMayImpersonate(call, user.username, user.groups);
  const { token, id, expiresAt } = await signUserToken(keys, call, user, expirationSeconds);
  annotateIssued(call, id);
  return Response.json({ id, ...user, expirationTimestamp: timestamp(expiresAt), token }, { status: 201 });
}

function showKeys(call: Call, { current, former }: Keyring, status = 200): Response {
  const trusted = former.filter(({ until }) => until > call.now());
  const shown = trusted.map(({ id, until }) => ({ id, trustedUntil: timestamp(until) }));
  return Response.json({ current, former: shown }, { status });
}

/** edgeplane's own tokens. They are no resources, so that a tenant's discovery shows Kubernetes' groups alone. */
export function identity(keys: SigningKeys, parts: RevocationParts): Hono<ApiEnv> {
  return new Hono<ApiEnv>()
    .post("/identity/tokens", ({ var: { call } }) => createToken(keys, call))
    .post("/identity/revocations", ({ var: { call } }) => serveRevocation(parts, call))
    .get("/identity/keys", ({ var: { call } }) => showKeys(call, keyringOf(call.cluster)))
    .post("/identity/keys", async ({ var: { call } }) => {
      const { overlapSeconds } = await readWish(call, rotationWish);
      return showKeys(call, await rotateKeys(call, overlapSeconds * 1000), 201);
    })
    .delete("/identity/keys", async ({ var: { call } }) => showKeys(call, await retireFormerKeys(call.cluster)));
}
