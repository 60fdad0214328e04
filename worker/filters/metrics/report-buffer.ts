// What an isolate has seen of a tenant and not yet told its store. Only values are shared between requests: the timer
// and the store call of a report belong to the one request that scheduled it.

import type { Options } from "../../../apis/config/options.ts";
import type { TenantAddress } from "../../../machinery/store/placement.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import type { Elsewhere, Report } from "../../../machinery/store/reports.ts";
import type { CallStore } from "../../../machinery/store/stub.ts";
import { Tally } from "../../../machinery/tally.ts";
import { HEARTBEAT_MS } from "../../endpoints/long-running/lifetime.ts";
import type { ApiCall } from "../../endpoints/request/call.ts";
import { isDraining, pause } from "../../platform/drain.ts";
import type { UsageMeter } from "../../usage/meter.ts";
import { OpenWatches } from "./open-watches.ts";

export const REPORT_AFTER_MS = 5000;
/** A report that is this late was lost with its request, and another is scheduled. */
const OVERDUE_MS = 5000;
/** Characters of events at which a report goes at once. With one event more, a batch still fits a row. */
const BATCH_LENGTH = 128 * 1024;
/** The same for all tenants of the isolate together. */
const WAITING_LENGTH = 4 * 1024 * 1024;
const MAX_FLUSHED_AT_ONCE = 100;
/** A report costs more than the requests in it until it has this many, or is this old. */
const WORTHWHILE = { requests: 200, milliseconds: 900_000 };

export class ReportBuffer {
  readonly address: TenantAddress;
  readonly tally = new Tally();
  readonly events: string[] = [];
  /** Those that were not committed with a write. */
  readonly unstored: string[] = [];
  /** The stores in which the others are, and committed events that one of `unstored` replaces. */
  readonly sources = new Set<string>();
  readonly replaced: string[] = [];
  length = 0;
  dueAt = Number.POSITIVE_INFINITY;
  /** When its first request was answered, and how many have been. */
  since = 0;
  requests = 0;
  admitted = 0;
  /** Events of requests that no rate limit paid for. */
  unpaidEvents = 0;

  constructor(address: TenantAddress) {
    this.address = address;
  }
}

interface ReportParts {
  readonly callStore: CallStore;
  readonly meter: UsageMeter;
  readonly audit: Pick<Options["audit"], "retentionSeconds" | "retainedBytes" | "log" | "webhook" | "binding">;
  /** Hands audit events to the operator's receivers. */
  sendOn(events: readonly string[]): Promise<void>;
  /** Hears what other isolates have admitted for a tenant. */
  onAnswer(tenantId: string, elsewhere: Elsewhere): void;
}

export class Reports {
  readonly #parts: ReportParts;
  readonly #buffers = new Map<string, ReportBuffer>();
  readonly #watches = new OpenWatches();
  readonly #isolate = crypto.randomUUID();
  #waitingLength = 0;

  constructor(parts: ReportParts) {
    this.#parts = parts;
  }

  /** Good until the caller next awaits. */
  of(address: TenantAddress): ReportBuffer {
    const buffer = this.#buffers.get(address.id) ?? new ReportBuffer(address);
    this.#buffers.set(address.id, buffer);
    return buffer;
  }

  append(address: TenantAddress, event: string, isStored = false): void {
    const buffer = this.of(address);
    buffer.events.push(event);
    if (!isStored) buffer.unstored.push(event);
    buffer.length += event.length;
    this.#waitingLength += event.length;
  }

  /** A watch keeps its request alive, so it can send later what any other request has to send before it ends. */
  noteWatch(address: TenantAddress, watch: symbol, openAt: number | undefined): void {
    this.#watches.note(address.id, watch, openAt && openAt + HEARTBEAT_MS + OVERDUE_MS);
  }

  sendWithin(milliseconds: number, address: TenantAddress, call: ApiCall): void {
    const buffer = this.#buffers.get(address.id);
    if (!buffer) return;
    // What waits here must not hold the call, and with it the body of its request.
    const { now: clock, waitUntil } = call;
    const { requestsPerSecond } = call.cluster.tenant.spec.limits;
    const mayWait = (): boolean => this.#mayWait(buffer, requestsPerSecond, clock());
    const postUsage = (): Promise<void> => this.#parts.meter.postSoon(() => this.#buffers.size > 0);
    const now = clock();
    if (buffer.length >= BATCH_LENGTH || (buffer.length > 0 && this.#waitingLength >= WAITING_LENGTH)) {
      waitUntil(this.flush(address).then(postUsage));
    } else if ((buffer.dueAt > now + milliseconds || buffer.dueAt < now - OVERDUE_MS) && !mayWait()) {
      buffer.dueAt = now + milliseconds;
      const send = (): Promise<void> | undefined => {
        buffer.dueAt = Number.POSITIVE_INFINITY;
        return this.#buffers.get(address.id) === buffer && !mayWait() ? this.flush(address) : undefined;
      };
      waitUntil(pause(milliseconds).then(send).then(postUsage));
    }
  }

  /** Only counts wait, and too few of them for other isolates to have to hear of the rate. */
  #mayWait({ address, since, requests, admitted, events, unstored }: ReportBuffer, rate: number, now: number): boolean {
    const { log, webhook, binding } = this.#parts.audit;
    return (
      this.#watches.has(address.id, now) &&
      (log || webhook || binding ? events : unstored).length === 0 &&
      requests < WORTHWHILE.requests &&
      admitted < rate &&
      Math.abs(now - since) < WORTHWHILE.milliseconds &&
      !isDraining()
    );
  }

  /** For a reader of usage. Reports beyond the first few go within seconds anyway. */
  async flushUsage(): Promise<void> {
    const first = [...this.#buffers.values().take(MAX_FLUSHED_AT_ONCE)];
    await Promise.all(first.map(({ address }) => this.flush(address)));
    await this.#parts.meter.postNoted();
  }

  /** Never fails: a store's trouble costs this report, and no request. With `waitUntil`, no receiver is waited for. */
  async flush(address: TenantAddress, waitUntil?: ApiCall["waitUntil"]): Promise<void> {
    const { callStore, audit, sendOn, onAnswer, meter } = this.#parts;
    const buffer = this.#buffers.get(address.id);
    if (!buffer) return;
    this.#buffers.delete(address.id);
    this.#waitingLength -= buffer.length;
    const events = buffer.events.splice(0);
    const report: Report = {
      id: crypto.randomUUID(),
      isolate: this.#isolate,
      admitted: buffer.admitted,
      series: buffer.tally.series,
      events: buffer.unstored.splice(0).join("\n"),
      sources: [...buffer.sources],
      replaces: buffer.replaced.splice(0),
      retention: { milliseconds: audit.retentionSeconds * 1000, bytes: audit.retainedBytes },
    };
    const warn = (message: string, error: unknown): void =>
      console.warn(JSON.stringify({ message, tenantId: address.id, events: events.length, error: String(error) }));
    const sending = sendOn(events).catch((error) => warn("audit events could not be sent on", error));
    await Promise.all([
      callStore(address, MAIN, (main) => main.report(report)).then(
        (answer) => {
          if ("outcome" in answer) return;
          onAnswer(address.id, answer);
          if (answer.reading) meter.note(address, answer.reading);
        },
        (error) => warn("a report was lost", error),
      ),
      waitUntil ? waitUntil(sending) : sending,
    ]);
  }
}
