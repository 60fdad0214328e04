// One signed call to a sync hook.

import { SignJWT } from "jose/jwt/sign";
import type { ControllerView } from "../../../apis/controllers/index.ts";
import { badAnswer } from "../../../controllers/webhook/answer.ts";
import { SyncError } from "../../../controllers/webhook/context.ts";
import { decodeJson } from "../../../machinery/codecs/json.ts";
import { type Json, type JsonObject, printJson } from "../../../machinery/json.ts";
import { StatusError } from "../../../machinery/status.ts";
import { audienceOf, digestOf, SIGNATURE_HEADER, SIGNATURE_TYPE } from "../../../machinery/sync-signature.ts";
import { ACCOUNT_ALGORITHM, type SigningKeys } from "../../auth/tokens/signing-keys.ts";
import type { Call } from "../../contracts/call.ts";
import type { Egress } from "../../egress/egress.ts";
import { OutboundError } from "../../platform/outbound.ts";

/** For a parent's children in a request, and for an answer. */
export const MAX_SYNC_BYTES = 3 * 1024 * 1024;
const SIGNATURE_SECONDS = 60;
const MAX_QUOTED_LENGTH = 200;

export type Caller = { readonly egress: Egress; readonly keys: SigningKeys };

/** It shares its key with ServiceAccount tokens, but has neither their issuer nor their claim, so it never is one. */
async function sign(
  keys: SigningKeys,
  { cluster, now }: Call,
  name: string,
  tenant: string,
  body: string,
): Promise<string> {
  const { privateKey, jwk } = await keys.accountKey(cluster);
  return new SignJWT({ tenant, sha256: await digestOf(body) })
    .setProtectedHeader({ alg: ACCOUNT_ALGORITHM, kid: jwk.kid, typ: SIGNATURE_TYPE })
    .setIssuer(`edgeplane:tenant:${cluster.tenant.metadata.name}`)
    .setAudience(audienceOf(name))
    .setIssuedAt(new Date(now()))
    .setExpirationTime(new Date(now() + SIGNATURE_SECONDS * 1000))
    .sign(privateKey);
}

async function readJson(response: Response): Promise<Json> {
  const text = await response.text();
  const quoted = text.trim() && `: ${JSON.stringify(text.trim().slice(0, MAX_QUOTED_LENGTH))}`;
  if (!response.ok) throw new SyncError("HookFailed", `the hook answered with status ${response.status}${quoted}`);
  try {
    return decodeJson(text);
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    throw badAnswer(error.message.includes("json parse error") ? `it is not JSON${quoted}` : error.message);
  }
}

/** `home` is the tenant that the controller belongs to: its key signs, and its services and routes apply. */
export async function callHook(
  { egress, keys }: Caller,
  home: Call,
  { name, spec: { clientConfig, timeoutSeconds } }: ControllerView,
  tenant: string,
  request: JsonObject,
): Promise<Json> {
  const { url = "", service, caBundle } = clientConfig;
  const body = printJson(request);
  const signature = await sign(keys, home, name, tenant, body);
  try {
    const response = await egress.fetch(home, service ? { service, isWebhook: true } : { url }, {
      method: "POST",
      headers: { "Content-Type": "application/json", Accept: "application/json", [SIGNATURE_HEADER]: signature },
      ...{ body, caBundle, timeoutMs: timeoutSeconds * 1000, maxBytes: MAX_SYNC_BYTES },
    });
    return await readJson(response);
  } catch (error) {
    if (!(error instanceof OutboundError)) throw error;
    if (error.fault === "too-large") throw badAnswer(error.message);
    throw new SyncError(error.fault === "timeout" ? "HookTimedOut" : "HookUnreachable", error.message);
  }
}
