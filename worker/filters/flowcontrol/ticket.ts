import { workLimitOf } from "../../../apis/tenancy/schema.ts";
import { StatusError } from "../../../machinery/status.ts";
import { WORK_SERIES } from "../../../machinery/work.ts";
import { UNAUTHENTICATED } from "../../auth/tokens/credential.ts";
import { planOf, type Schema } from "../../config/flow-plan.ts";
import type { Lease } from "../../contracts/share.ts";
import { MAX_BODY_BYTES } from "../../endpoints/request/body.ts";
import type { ApiCall } from "../../endpoints/request/call.ts";
import type { TenantShare } from "../../platform/shares/index.ts";
import type { ReportBuffer } from "../metrics/report-buffer.ts";
import { classify, flowOf } from "./classify.ts";
import type { Gate, Gates } from "./gate.ts";
import type { Claim, Pool } from "./pool.ts";

const MAX_WAIT_MS = 15_000;
/** Longer than any request may take. */
const CLAIM_LASTS_MS = 65_000;
/** Seats alone bound what these take, so a Lease never waits behind a large upload. */
const SMALL_BODY_BYTES = 32 * 1024;

const CAUSES = {
  "tenant-rate": "the tenant's limit of requests per second is used up",
  "tenant-work": "the tenant's limit of work per second is used up",
  "tenant-share": "the tenant has its share of the requests that the server can hold",
  "anonymous-rate": "the tenant gets too many requests without valid credentials",
  "concurrency-limit": "the request's priority level has no free seat",
  "queue-full": "the request's priority level has too many waiting",
  "time-out": "the request waited too long for its turn",
  cancelled: "the request ended while it waited for its turn",
};
type Cause = keyof typeof CAUSES;

/** A refusal by flow control. It says nothing of the tenant's objects or rights, so no store has to vouch for it. */
export class Throttled extends StatusError {
  constructor(cause: Cause, retryAfterSeconds = 1) {
    super(429, "TooManyRequests", `Too many requests, please try again later: ${CAUSES[cause]}`, {
      retryAfterSeconds,
    });
  }
}

/** Until it has been read, a body of unknown length may be as long as any. */
function bodyBytesOf(request: Request): number {
  if (request.method === "GET") return 0;
  const length = request.headers.get("content-length");
  if (length === null) return request.body ? MAX_BODY_BYTES : 0;
  return Math.min(Number(length), MAX_BODY_BYTES);
}

/** One request's dealings with flow control. It pays once, however often it is replayed. */
export class Ticket {
  readonly #gates: Gates;
  #held: { readonly pool: Pool; readonly claim: Claim }[] = [];
  #gate: Gate | undefined;
  #share: TenantShare | undefined;
  /** Its place among the isolate's requests, and the room for its body. A replay keeps both. */
  #place: Lease | undefined;
  #upload: Lease | undefined;
  #schema: Schema | undefined;
  #refusal: Cause | undefined;
  #waitedMs = 0;
  #isClosed = false;
  #isUnauthenticated = false;
  /** Whether the request counted against the tenant's rate. */
  isPaid = false;

  constructor(gates: Gates) {
    this.#gates = gates;
  }

  /** For a request that is refused before it can be classified, or is anonymous. */
  payUnauthenticated(call: ApiCall): void {
    if (this.#isUnauthenticated || this.#schema) return;
    const { requestsPerSecond } = call.cluster.tenant.spec.limits;
    if (!this.#gates.of(call.cluster.address.id).rate.admitsUnauthenticated(requestsPerSecond, call.now()))
      this.#refuse("anonymous-rate");
    this.#isUnauthenticated = true;
  }

  /** Throws `Throttled`. Only a request that must wait gets a promise. */
  enter(call: ApiCall): Promise<void> | undefined {
    const { cluster, user, info } = call;
    if (this.#isClosed) this.#refuse("cancelled");
    const isAnonymous = !call.attempt.impersonated && user.groups.includes(UNAUTHENTICATED);
    if (isAnonymous) this.payUnauthenticated(call);

    const now = call.now();
    const plan = planOf(cluster.configuration);
    const schema = classify(plan, user, info);
    const { level } = schema;
    const flow = flowOf(schema, user, info);
    const gate = this.#gates.of(cluster.address.id);
    this.#gate = gate;
    this.#schema = schema;
    const share = this.#gates.shares.of(cluster.address.id);
    this.#share = share;
    this.#place ??= share.requests.tryHold(1) ?? this.#refuse("tenant-share");
    if (!this.isPaid && !isAnonymous) {
      const overdrawn = share.meter.secondsOver(workLimitOf(cluster.tenant.spec.limits));
      if (overdrawn > 0) this.#refuse("tenant-work", Math.ceil(overdrawn));
      if (!gate.rate.admits(cluster.tenant.spec.limits.requestsPerSecond, level, flow, now))
        this.#refuse("tenant-rate");
      this.isPaid = true;
    }

    const pool = gate.seatsOf(level, plan);
    const seat: Claim = { flow, weight: 1, expiresAt: now + CLAIM_LASTS_MS };
    this.#held.push({ pool, claim: seat });
    if (pool.tryTake(seat, now)) return this.#takeRoomForBody(gate, seat, call);
    if (level.maxWaiting === 0) this.#refuse("concurrency-limit");
    if (pool.waiting >= level.maxWaiting || pool.waitingIn(flow) >= level.maxWaitingInFlow) this.#refuse("queue-full");
    return this.#wait(pool, seat, call).then(() => this.#takeRoomForBody(gate, seat, call));
  }

  leave(): void {
    if (this.#held.length === 0) return;
    for (const { pool, claim } of this.#held) pool.leave(claim);
    this.#held = [];
    this.#gate?.dispatch();
  }

  /** After a timeout, the request's work may still reach `enter`, and must then take nothing. */
  close(): void {
    this.#isClosed = true;
    this.leave();
    this.#place?.[Symbol.dispose]();
    this.#upload?.[Symbol.dispose]();
  }

  label(headers: Headers): void {
    if (!this.#schema) return;
    headers.set("x-kubernetes-pf-flowschema-uid", this.#schema.uid);
    headers.set("x-kubernetes-pf-prioritylevel-uid", this.#schema.level.uid);
  }

  count(buffer: ReportBuffer): void {
    const labels = this.#schema ? `${this.#schema.name}\n${this.#schema.level.name}` : "\n";
    if (this.isPaid) buffer.admitted++;
    const work = this.#share?.meter.takeUnreported();
    if (work) buffer.tally.add([[WORK_SERIES, [work]]]);
    if (this.#refusal) buffer.tally.observe(`rejected\n${labels}\n${this.#refusal}`);
    else if (this.#schema) buffer.tally.observe(`dispatched\n${labels}`, this.#waitedMs);
  }

  #takeRoomForBody({ bodies }: Gate, { flow, expiresAt }: Claim, call: ApiCall): Promise<void> | undefined {
    const weight = bodyBytesOf(call.request);
    if (!(weight > SMALL_BODY_BYTES)) return undefined;
    const claim: Claim = { flow, weight, expiresAt };
    this.#held.push({ pool: bodies, claim });
    call.body.onMeasured = (length) => {
      bodies.shrink(claim, length);
      this.#upload?.resize(length);
    };
    return this.#takeUpload(bodies, claim, call);
  }

  /** The tenant's own flows take turns first, so that only a few of its bodies queue beside other tenants'. */
  async #takeUpload(bodies: Pool, claim: Claim, call: ApiCall): Promise<void> {
    if (!bodies.tryTake(claim, call.now())) await this.#wait(bodies, claim, call);
    this.#upload ??= await call.cluster.share.uploads
      .hold(claim.weight, { maxWaitMs: MAX_WAIT_MS, signal: call.request.signal })
      .catch(() => this.#refuse("time-out"));
    if (!this.#isClosed) return;
    this.#upload[Symbol.dispose]();
    this.#refuse("cancelled");
  }

  /** Another request only settles the promise; the runtime continues it in this one. */
  async #wait(pool: Pool, claim: Claim, call: ApiCall): Promise<void> {
    const began = call.now();
    const { promise, resolve } = Promise.withResolvers<Cause | undefined>();
    const timer = setTimeout(() => resolve("time-out"), MAX_WAIT_MS);
    call.request.signal.addEventListener("abort", () => resolve("cancelled"));
    claim.onDispatch = () => resolve(undefined);
    pool.enqueue(claim);
    const cause = await promise;
    clearTimeout(timer);
    this.#waitedMs += call.now() - began;
    if (cause || this.#isClosed) this.#refuse(cause ?? "cancelled");
  }

  #refuse(cause: Cause, retryAfterSeconds?: number): never {
    this.#refusal = cause;
    throw new Throttled(cause, retryAfterSeconds);
  }
}
