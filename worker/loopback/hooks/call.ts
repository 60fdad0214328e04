// One signed call to a sync hook.

import { SignJWT } from "jose/jwt/sign";
import type { ControllerView } from "../../../apis/webhookcontrollers/index.ts";
import { badAnswer } from "../../../controllers/webhook/answer.ts";
import { type ControllerId, SyncError } from "../../../controllers/webhook/context.ts";
import { decodeJson } from "../../../machinery/codecs/json.ts";
import { type Json, type JsonObject, printJson } from "../../../machinery/json.ts";
import { StatusError } from "../../../machinery/status.ts";
import { audienceOf, digestOf, SIGNATURE_HEADER, SIGNATURE_TYPE } from "../../../machinery/sync-signature.ts";
import { ACCOUNT_ALGORITHM, type SigningKeys } from "../../auth/tokens/signing-keys.ts";
import type { Call } from "../../contracts/call.ts";
import type { Lease } from "../../contracts/share.ts";
import type { Egress } from "../../egress/egress.ts";
import { OutboundError } from "../../platform/outbound.ts";
import type { SyncMemory } from "./memory.ts";

/** For a parent's children in a request, and for an answer. */
export const MAX_SYNC_BYTES = 3 * 1024 * 1024;
const CALL_MICROSECONDS = 500;
const CHARACTERS_PER_MICROSECOND = 100;
const SIGNATURE_SECONDS = 60;
const MAX_QUOTED_LENGTH = 200;

export type Caller = { readonly egress: Egress; readonly keys: SigningKeys };

/** A controller at work. `home` is the tenant that it belongs to, which is another only for an APIExport's. */
export type Posting = {
  readonly id: ControllerId;
  readonly controller: ControllerView;
  readonly call: Call;
  readonly home: Call;
  readonly memory: SyncMemory;
};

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

function readJson({ ok, status }: Response, text: string): Json {
  const quoted = text.trim() && `: ${JSON.stringify(text.trim().slice(0, MAX_QUOTED_LENGTH))}`;
  if (!ok) throw new SyncError("HookFailed", `the hook answered with status ${status}${quoted}`);
  try {
    return decodeJson(text);
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    throw badAnswer(error.message.includes("json parse error") ? `it is not JSON${quoted}` : error.message);
  }
}

function asSyncError(error: unknown): never {
  if (!(error instanceof OutboundError)) throw error;
  if (error.fault === "too-large") throw badAnswer(error.message);
  throw new SyncError(error.fault === "timeout" ? "HookTimedOut" : "HookUnreachable", error.message);
}

/** The controller's own tenant signs, and its services and routes apply. The parent's tenant pays for the work. */
export async function callHook({ egress, keys }: Caller, posting: Posting, request: JsonObject): Promise<Json> {
  const { call, home, controller, memory } = posting;
  const { clientConfig, timeoutSeconds } = controller.spec;
  const { url = "", service, caBundle } = clientConfig;
  const { share } = call.cluster;
  await share.turn();
  const body = printJson(request);
  memory.growTo(body.length);
  const signature = await sign(keys, home, controller.name, call.cluster.tenant.metadata.name ?? "", body);
  using large = new DisposableStack();
  let reading: Lease | undefined;
  const init = {
    method: "POST",
    headers: { "Content-Type": "application/json", Accept: "application/json", [SIGNATURE_HEADER]: signature },
    ...{ body, caBundle, timeoutMs: timeoutSeconds * 1000, maxBytes: MAX_SYNC_BYTES },
    async makeRoom(): Promise<void> {
      reading ??= large.use(await home.cluster.share.pages.hold(MAX_SYNC_BYTES));
    },
  };
  const response = await egress.fetch(home, service ? { service, isWebhook: true } : { url }, init).catch(asSyncError);
  const text = await response.text();
  share.charge(CALL_MICROSECONDS + (body.length + text.length) / CHARACTERS_PER_MICROSECOND);
  await memory.admitAnswer(body.length + text.length, reading);
  return readJson(response, text);
}
