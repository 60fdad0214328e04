import type { User } from "../../../machinery/object.ts";
import type { Credential } from "../../auth/tokens/credential.ts";
import type { Call } from "../../contracts/call.ts";
import type { Target } from "../../registry/target.ts";
import { RequestBody } from "./body.ts";
import { type RequestInfo, requestInfoOf } from "./info.ts";

/** An HTTP request as it arrived. It stays the same however often it is replayed. */
export interface Incoming {
  readonly request: Request;
  readonly info: RequestInfo;
  readonly body: RequestBody;
  /** Where others reach this server. */
  readonly origin: string;
  /** Milliseconds since 1970. */
  readonly receivedAt: number;
  /** Lets work outlast the answer. */
  waitUntil(work: Promise<unknown>): void;
}

/** Any number of webhooks and policies may each leave warnings and annotations. */
const MAX_NOTE_CHARACTERS = 512 * 1024;

/** What one attempt at a request leaves for its answer and its audit event. A replay starts with a new one. */
export class Attempt {
  readonly warnings = new Set<string>();
  readonly annotations = new Map<string, string>();
  /** Who sent the request, once that is known. */
  authenticated: User | undefined;
  impersonated: User | undefined;
  /** For a create, whose path names no object. */
  createdName = "";
  /** For a watch. The listener is told at once that it is open, then at each heartbeat, and last that it is not. */
  watching: ((listener: (isOpen: boolean) => void) => void) | undefined;
  #room = MAX_NOTE_CHARACTERS;

  warn(text: string): void {
    if (!this.warnings.has(text) && this.#takes(text.length)) this.warnings.add(text);
  }

  annotate(key: string, value: string): void {
    if (this.#takes(key.length + value.length)) this.annotations.set(key, value);
  }

  /** The note that passes the limit is the last. */
  #takes(length: number): boolean {
    if (this.#room <= 0) return false;
    this.#room -= length;
    return true;
  }
}

/** A call that came over HTTP, as the endpoints see it. A filter that learns something passes on a changed copy. */
export interface ApiCall extends Call, Incoming {
  readonly attempt: Attempt;
  readonly credential: Credential;
  /** Puts a request that is still open through the filters again, under a later configuration. */
  isStillAllowed(call: ApiCall): Promise<boolean>;
}

export type ApiEnv = { Variables: { call: ApiCall } };
export type Handler = (call: ApiCall, target: Target) => Promise<Response>;

export function incomingOf(
  request: Request,
  receivedAt: number,
  waitUntil: Incoming["waitUntil"],
  publicUrl?: string,
): Incoming {
  const info = requestInfoOf(request);
  return { request, info, body: new RequestBody(request), origin: publicUrl ?? info.url.origin, receivedAt, waitUntil };
}

type Caller = Pick<ApiCall, "cluster" | "credential" | "isInternal" | "now" | "isStillAllowed">;

export function beginAttempt(incoming: Incoming, caller: Caller): ApiCall {
  const { request, info, body, origin, receivedAt, waitUntil } = incoming;
  const { cluster, credential, isInternal, now, isStillAllowed } = caller;
  const attempt = new Attempt();
  return {
    request,
    info,
    body,
    origin,
    receivedAt,
    waitUntil,
    cluster,
    credential,
    isInternal,
    now,
    isStillAllowed,
    attempt,
    user: credential.user,
    warn: (text) => attempt.warn(text),
    annotate: (key, value) => attempt.annotate(key, value),
  };
}
