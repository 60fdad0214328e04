// One call to one webhook.

import type { AdmissionResponse, AdmissionReview } from "../../../apis/generated/admission.v1.ts";
import { builtinType } from "../../../apis/types.ts";
import { decodeJson } from "../../../machinery/codecs/json.ts";
import { isObject, type Json, type JsonObject } from "../../../machinery/json.ts";
import { qualifiedName } from "../../../machinery/names.ts";
import { internalError, StatusError } from "../../../machinery/status.ts";
import { countWork, passOver, sizeOf } from "../../../machinery/work.ts";
import type { Call } from "../../contracts/call.ts";
import type { Egress } from "../../egress/egress.ts";
import { BadAnswer, isWebhookFailure, postReview } from "../../egress/webhook.ts";
import type { Subject } from "../matching/subject.ts";
import type { Hook } from "./hooks.ts";
import { simulationWarning } from "./simulated.ts";

/** Room for a patch that rewrites the largest request, in base64. */
const MAX_ANSWER_BYTES = 5 * 1024 * 1024;

/** What a call takes besides its review, a small answer included. */
const CALL_BYTES = 16 * 1024;
const CALL_MICROSECONDS = 300;

const reviewType = builtinType<AdmissionReview>("admission.k8s.io/v1", "AdmissionReview");

/** Where a call stands among the calls for one request, as audit annotations name it. */
export type Invocation = { readonly phase: "mutation" | "validating"; readonly round: number; readonly index: number };
type Answer = { readonly response: AdmissionResponse; readonly patch: JsonObject[] };

export function annotationKey({ phase, round, index }: Invocation): string {
  return `${phase}.webhook.admission.k8s.io/round_${round}_index_${index}`;
}

async function post(egress: Egress, call: Call, hook: Hook, review: AdmissionReview): Promise<Json> {
  const { share } = call.cluster;
  using held = new DisposableStack();
  let hasRoom = false;
  const { clientConfig, timeoutSeconds = 0 } = hook;
  const { url = "", service, caBundle } = clientConfig;
  const query = `?timeout=${timeoutSeconds}s`;
  const target = service ? { service: { ...service, path: (service.path ?? "") + query } } : { url: url + query };
  return await postReview(egress, call, target, review, {
    caBundle,
    timeoutMs: timeoutSeconds * 1000,
    maxBytes: MAX_ANSWER_BYTES,
    // Validating webhooks answer side by side, so each holds room of its own.
    async makeRoom() {
      if (!hasRoom) held.use(await share.pages.hold(MAX_ANSWER_BYTES));
      hasRoom = true;
    },
  });
}

/** Only v1 asks a webhook to name the review that it answers, and to be exact about patches. */
function faultInV1(answer: AdmissionReview, sent: AdmissionReview, mayPatch: boolean): string | undefined {
  const { uid, patch, patchType } = answer.response ?? {};
  if (uid !== sent.request?.uid) return `expected response.uid="${sent.request?.uid}", got ${JSON.stringify(uid)}`;
  if (answer.apiVersion !== sent.apiVersion || answer.kind !== sent.kind)
    return `expected webhook response of ${sent.apiVersion}, Kind=${sent.kind}, got ${answer.apiVersion ?? ""}, Kind=${answer.kind ?? ""}`;
  if (!mayPatch && (patch || patchType))
    return `validating webhook may not return response.${patch ? "patch" : "patchType"}`;
  if (patch && !patchType) return "webhook returned response.patch but not response.patchType";
  if (patchType && !patch) return "webhook returned response.patchType but not response.patch";
  return patch && patchType !== "JSONPatch" ? `unsupported patch type ${JSON.stringify(patchType)}` : undefined;
}

function decodePatch(base64: string): JsonObject[] {
  const operations = decodeJson(new TextDecoder().decode(Uint8Array.fromBase64(base64))) ?? [];
  if (Array.isArray(operations) && operations.every(isObject)) return operations;
  throw new BadAnswer("received undecodable patch in webhook response: it is not a list of operations");
}

async function ask(
  egress: Egress,
  call: Call,
  hook: Hook,
  { attributes, object, oldObject }: Subject,
  mayPatch: boolean,
): Promise<Answer> {
  const version = hook.admissionReviewVersions?.find((name) => name === "v1" || name === "v1beta1");
  const sent: AdmissionReview = {
    kind: "AdmissionReview",
    apiVersion: `admission.k8s.io/${version}`,
    request: { uid: crypto.randomUUID(), ...attributes, object, oldObject },
  };
  const answer = reviewType.conform(await post(egress, call, hook, sent));
  const { response } = answer;
  if (!response) throw new BadAnswer("received invalid webhook response: webhook response was absent");
  const fault = version === "v1" && faultInV1(answer, sent, mayPatch);
  if (fault) throw new BadAnswer(`received invalid webhook response: ${fault}`);
  return { response, patch: mayPatch && response.allowed && response.patch ? decodePatch(response.patch) : [] };
}

function denial({ name }: Hook, { status }: AdmissionResponse): StatusError {
  const { code = 0, reason, message, details } = status ?? {};
  const why = message || reason ? `: ${message || reason}` : " without explanation";
  const text = `admission webhook "${name}" denied the request${why}`;
  return new StatusError(code >= 400 && code < 600 ? code : 400, reason, text, details);
}

/** The bytes of a review's objects, as text and then as it is sent. It counts the work of the call. */
function sizeOfReview({ object, oldObject }: Subject): number {
  const size = sizeOf([object, oldObject]);
  countWork(CALL_MICROSECONDS + 2 * passOver(size));
  return 2 * (size.characters + 4 * size.values);
}

/** Gives the webhook's JSON patch, which may be empty. Throws if it refuses, or fails and may not be ignored. */
export async function callWebhook(
  egress: Egress,
  call: Call,
  hook: Hook,
  subject: Subject,
  invocation: Invocation,
): Promise<JsonObject[]> {
  const { share } = call.cluster;
  await call.cluster.confirm();
  // Each of any number of webhooks is sent its own copy of the object.
  const size = await share.step(() => sizeOfReview(subject));
  using _room = await share.outbound.hold(CALL_BYTES + size);
  await share.turn();
  const answer = await ask(egress, call, hook, subject, invocation.phase === "mutation").catch(
    async (error: unknown) => {
      if (!isWebhookFailure(error)) throw error;
      const warning = await simulationWarning(call, hook, error);
      if (warning) return void call.warn(warning);
      if (hook.failurePolicy !== "Ignore")
        throw internalError(`failed calling webhook "${hook.name}": ${error.message}`);
      call.annotate(`failed-open.${annotationKey(invocation)}`, hook.name);
    },
  );
  if (!answer) return [];
  const { response, patch } = answer;
  for (const [key, value] of Object.entries(response.auditAnnotations ?? {}))
    if (qualifiedName(`${hook.name}/${key}`).length === 0) call.annotate(`${hook.name}/${key}`, value);
  for (const warning of response.warnings ?? []) if (warning) call.warn(warning);
  if (!response.allowed) throw denial(hook, response);
  return patch;
}
