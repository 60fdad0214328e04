import type { Change } from "../../../machinery/controller.ts";
import { internalError, StatusError } from "../../../machinery/status.ts";
import { byteLength } from "../../../machinery/text.ts";
import type { CommitNote } from "../../contracts/call.ts";
import type { ApiCall } from "../../endpoints/request/call.ts";
import { type CommittedEvent, eventOf } from "./event.ts";
import { defaultPolicy, isRecorded, ruleFor } from "./policy.ts";

const MAX_AUDIT_ID_LENGTH = 128;
/** What a row of the log has left beside the largest object. */
const MAX_EVENT_BYTES = 8 * 1024;
const MAX_BRIEF_LENGTH = 256;

function isAsked({ info }: ApiCall, { resource, previous, next }: Change): boolean {
  if (info.plural === "bindings" && !info.group) return resource.plural === "pods";
  if (resource.plural !== info.plural || resource.group !== info.group) return false;
  if (info.name) return (next ?? previous)?.metadata.name === info.name;
  return info.verb !== "create" || !previous;
}

/** The write is about to commit, so the event is that of its success. */
function eventFor(
  call: ApiCall,
  auditId: string,
  { previous, next }: Change,
): Omit<CommittedEvent, "store"> | undefined {
  const { info, cluster, attempt } = call;
  const code = !previous || info.verb === "create" ? 201 : 200;
  const policy = cluster.tenant.spec.auditPolicy ?? defaultPolicy(code);
  const rule = ruleFor(policy, attempt.authenticated ?? call.user, info);
  if (!rule || !isRecorded(policy, rule, "ResponseComplete")) return undefined;
  if (!previous && !info.name) attempt.createdName = next?.metadata.name ?? "";
  const event = eventOf(call, { auditId, response: { status: code }, error: undefined }, "Metadata");
  const text = JSON.stringify(event);
  if (text.length <= MAX_EVENT_BYTES / 3 || byteLength(text) <= MAX_EVENT_BYTES)
    return { text, code, annotations: attempt.annotations.size };

  const brief = (value: string | undefined): string | undefined => value?.slice(0, MAX_BRIEF_LENGTH);
  const { user, impersonatedUser } = event;
  const essentials = {
    ...event,
    requestURI: brief(event.requestURI),
    userAgent: brief(event.userAgent),
    user: { username: brief(user.username) },
    impersonatedUser: impersonatedUser && { username: brief(impersonatedUser.username) },
    annotations: { "edgeplane.dev/tenant": cluster.tenant.metadata.name, "audit.k8s.io/truncated": "true" },
  };
  return { text: JSON.stringify(essentials), code };
}

/** What one request commits, over all its attempts. Its audit event goes into its first commit, and lasts as that does. */
export class CommitAudit {
  readonly auditId: string;
  #hasCommitted = false;
  event: CommittedEvent | undefined;

  constructor({ headers }: Request) {
    this.auditId = headers.get("audit-id")?.slice(0, MAX_AUDIT_ID_LENGTH) || crypto.randomUUID();
  }

  /** The call whose commits are shown here. */
  track(call: ApiCall): ApiCall {
    if (call.request.method === "GET") return call;
    return { ...call, beforeCommit: (changes, store) => this.#noteFor(call, changes, store) };
  }

  /** For `.catch`. A 4xx promises that nothing was done, and a client sends a request again after a `Retry-After`. */
  readonly rethrow = (error: unknown): never => {
    const isRefusal = error instanceof StatusError && (error.code < 500 || error.details?.retryAfterSeconds);
    if (this.#hasCommitted && isRefusal)
      throw internalError(`the request took effect, at least in part, and then: ${error.message}`);
    throw error;
  };

  #noteFor(call: ApiCall, changes: readonly Change[], store: string): CommitNote | undefined {
    const change = this.#hasCommitted ? undefined : changes.findLast((one) => isAsked(call, one));
    if (!change) return undefined;
    const event = eventFor(call, this.auditId, change);
    return {
      audit: event?.text,
      committed: () => {
        this.#hasCommitted = true;
        this.event = event && { ...event, store };
      },
    };
  }
}
