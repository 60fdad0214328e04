import { AUDIT_API_VERSION, type AuditEvent, type AuditLevel, type AuditStage } from "../../../machinery/audit.ts";
import type { Status } from "../../../machinery/generated/meta.v1.ts";
import { microTimestamp, type User } from "../../../machinery/object.ts";
import { StatusError } from "../../../machinery/status.ts";
import { ANONYMOUS } from "../../auth/tokens/credential.ts";
import type { ApiCall } from "../../endpoints/request/call.ts";
import { isHarmless, isSensitive, withoutTokens } from "./redaction.ts";

/** An event that was stored with a write, and what it took the answer to be. */
export type CommittedEvent = {
  readonly text: string;
  readonly store: string;
  readonly code: number;
  /** How many annotations the request had by then. Absent if they were left out. */
  readonly annotations?: number;
};

type Ending = {
  readonly auditId: string;
  readonly response: Pick<Response, "status">;
  readonly error: Error | undefined;
};

/** How a request ended. */
export type Outcome = Ending & {
  readonly response: Response;
  readonly committed?: CommittedEvent;
  /** Whether the request counted against the tenant's rate. */
  readonly isPaid: boolean;
};

/** A client chooses these texts, and must not fill the log with one. */
const MAX_TEXT_LENGTH = 1024;
const MAX_ANNOTATIONS = 64;
const MAX_ADDRESSES = 8;

const clipped = (text: string): string => text.slice(0, MAX_TEXT_LENGTH);

export function authenticatedUser({ attempt }: ApiCall, code: number): Partial<User> {
  return attempt.authenticated ?? (code === 401 ? {} : ANONYMOUS.user);
}

/** Only the last is vouched for: Cloudflare sets it. */
function sourcesOf({ headers }: Request): string[] | undefined {
  const claimed = (headers.get("x-forwarded-for") ?? "").split(",", MAX_ADDRESSES);
  const addresses = [...claimed, headers.get("cf-connecting-ip") ?? ""]
    .map((address) => address.trim())
    .filter((address, index, all) => /^[\da-f:.]{2,45}$/i.test(address) && address !== all[index + 1]?.trim());
  return addresses.length ? addresses : undefined;
}

function statusOf({ response: { status: code }, error }: Ending, isSecret: boolean): Status {
  if (!(error instanceof StatusError)) return { metadata: {}, code };
  const message = isSecret && code !== 401 && code !== 404 && code !== 429 ? undefined : clipped(error.message);
  return { metadata: {}, status: "Failure", message, reason: error.reason, code };
}

export function stageOf({ info }: ApiCall, { response, error }: Ending): AuditStage {
  if (error) return error instanceof StatusError ? "ResponseComplete" : "Panic";
  return info.verb === "watch" || response.status === 101 ? "ResponseStarted" : "ResponseComplete";
}

/** The event of a request's last stage, without bodies. */
export function eventOf(call: ApiCall, outcome: Ending, level: AuditLevel): AuditEvent {
  const { info, request, attempt } = call;
  const isSecret = isSensitive(info);
  const annotations: Record<string, string> = { "edgeplane.dev/tenant": call.cluster.tenant.metadata.name ?? "" };
  let room = MAX_ANNOTATIONS;
  for (const [key, value] of attempt.annotations)
    if ((!isSecret || isHarmless(key)) && room-- > 0) annotations[clipped(key)] = clipped(value);
  const objectRef = {
    resource: clipped(info.plural),
    namespace: clipped(info.namespace) || undefined,
    name: clipped(info.name || attempt.createdName) || undefined,
    apiGroup: clipped(info.group) || undefined,
    apiVersion: clipped(info.version),
    subresource: clipped(info.subresource) || undefined,
  };
  return {
    kind: "Event",
    apiVersion: AUDIT_API_VERSION,
    level,
    auditID: outcome.auditId,
    stage: stageOf(call, outcome),
    requestURI: clipped(info.path + withoutTokens(info.url.search)),
    verb: info.verb,
    user: authenticatedUser(call, outcome.response.status),
    impersonatedUser: attempt.impersonated,
    sourceIPs: sourcesOf(request),
    userAgent: clipped(request.headers.get("user-agent") ?? "") || undefined,
    objectRef: info.isResourceRequest ? objectRef : undefined,
    responseStatus: statusOf(outcome, isSecret),
    requestReceivedTimestamp: microTimestamp(call.receivedAt),
    stageTimestamp: microTimestamp(call.now()),
    annotations,
  };
}
