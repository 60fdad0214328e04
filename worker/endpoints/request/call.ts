import type { User } from "../../../machinery/object.ts";
import type { Binding } from "../../auth/tokens/credential.ts";
import { UNAUTHENTICATED } from "../../auth/tokens/credential.ts";
import type { Call } from "../../contracts/call.ts";
import { Ticket } from "../../filters/flowcontrol/ticket.ts";
import type { Runtime } from "../../runtime.ts";
import type { Cluster } from "../../storage/cluster.ts";
import { RequestBody } from "./body.ts";
import { type RequestInfo, requestInfoOf } from "./info.ts";

export const ANONYMOUS: User = { username: "system:anonymous", groups: [UNAUTHENTICATED] };

/** Hono's bindings: filters and endpoints find the exchange in `c.env`. */
export type ApiEnv = { Bindings: Exchange };

/** An outside request comes with its context, and a built-in controller's with its tenant and identity. */
type Origin = ExecutionContext | { readonly cluster: Cluster; readonly user: User };

/** One HTTP request on its way through the filters, each of which fills in a part. */
export class Exchange implements Call {
  readonly runtime: Runtime;
  readonly request: Request;
  readonly info: RequestInfo;
  readonly body: RequestBody;
  readonly isInternal: boolean;
  readonly warnings = new Set<string>();
  readonly annotations = new Map<string, string>();
  readonly ticket = new Ticket();
  /** Milliseconds since 1970. */
  readonly receivedAt = Date.now();
  /** For the audit event of a create, whose path names no object. */
  createdName = "";
  user: User = ANONYMOUS;
  /** Who really sent the request, when `user` is only acted as. */
  impersonator: User | undefined;
  /** When the caller's credential ends, in milliseconds since 1970. */
  expiresAt = Number.POSITIVE_INFINITY;
  /** The object with which the caller's token dies. */
  binding: Binding | undefined;
  readonly #context: ExecutionContext | undefined;
  #cluster: Cluster | undefined;

  constructor(runtime: Runtime, request: Request, origin: Origin) {
    const internal = "cluster" in origin ? origin : undefined;
    this.#context = "cluster" in origin ? undefined : origin;
    this.runtime = runtime;
    this.request = request;
    this.info = requestInfoOf(request);
    this.body = new RequestBody(request);
    this.isInternal = internal !== undefined;
    this.#cluster = internal?.cluster;
    this.user = internal?.user ?? ANONYMOUS;
  }

  get hasCluster(): boolean {
    return this.#cluster !== undefined;
  }

  get cluster(): Cluster {
    if (!this.#cluster) throw new Error("the tenant filter has not run");
    return this.#cluster;
  }

  set cluster(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Lets work outlast the answer. Only an outside request can. */
  waitUntil(work: Promise<unknown>): void {
    this.#context?.waitUntil(work);
  }

  warn(text: string): void {
    this.warnings.add(text);
  }

  annotate(key: string, value: string): void {
    this.annotations.set(key, value);
  }
}
