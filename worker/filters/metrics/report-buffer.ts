// What an isolate has seen of a tenant and not yet told its store. Only values are shared between requests: the timer
// and the store call of a report belong to the one request that scheduled it.

import type { Options } from "../../../apis/config/options.ts";
import type { TenantAddress } from "../../../machinery/store/placement.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import type { Elsewhere, Report } from "../../../machinery/store/reports.ts";
import type { CallStore } from "../../../machinery/store/stub.ts";
import { Tally } from "../../../machinery/tally.ts";
import type { ApiCall } from "../../endpoints/request/call.ts";
import { onDrain } from "../../platform/drain.ts";

export const REPORT_AFTER_MS = 5000;
/** A report that is this late was lost with its request, and another is scheduled. */
const OVERDUE_MS = 5000;
/** Characters of events at which a report goes at once. With one event more, a batch still fits a row. */
const BATCH_LENGTH = 128 * 1024;
/** The same for all tenants of the isolate together. */
const WAITING_LENGTH = 4 * 1024 * 1024;

export class ReportBuffer {
  readonly tally = new Tally();
  readonly events: string[] = [];
  length = 0;
  dueAt = Number.POSITIVE_INFINITY;
  admitted = 0;
  /** Events of requests that no rate limit paid for. */
  unpaidEvents = 0;
}

interface ReportParts {
  readonly callStore: CallStore;
  readonly audit: Pick<Options["audit"], "retentionSeconds" | "retainedBytes">;
  /** Hands audit events to the operator's receivers. */
  sendOn(events: readonly string[]): Promise<void>;
  /** Hears what other isolates have admitted for a tenant. */
  onAnswer(tenantId: string, elsewhere: Elsewhere): void;
}

export class Reports {
  readonly #parts: ReportParts;
  readonly #buffers = new Map<string, ReportBuffer>();
  readonly #isolate = crypto.randomUUID();
  #waitingLength = 0;

  constructor(parts: ReportParts) {
    this.#parts = parts;
  }

  /** Good until the caller next awaits. */
  of({ id }: TenantAddress): ReportBuffer {
    const buffer = this.#buffers.get(id) ?? new ReportBuffer();
    this.#buffers.set(id, buffer);
    return buffer;
  }

  append(address: TenantAddress, event: string): void {
    const buffer = this.of(address);
    buffer.events.push(event);
    buffer.length += event.length;
    this.#waitingLength += event.length;
  }

  sendWithin(milliseconds: number, address: TenantAddress, call: ApiCall): void {
    const buffer = this.of(address);
    const now = call.now();
    if (buffer.length >= BATCH_LENGTH || (buffer.length > 0 && this.#waitingLength >= WAITING_LENGTH)) {
      call.waitUntil(this.flush(address));
    } else if (buffer.dueAt > now + milliseconds || buffer.dueAt < now - OVERDUE_MS) {
      buffer.dueAt = now + milliseconds;
      call.waitUntil(
        pause(milliseconds).then(() => (this.#buffers.get(address.id) === buffer ? this.flush(address) : undefined)),
      );
    }
  }

  /** Never fails: a store's trouble costs this report, and no request. */
  async flush(address: TenantAddress): Promise<void> {
    const { callStore, audit, sendOn, onAnswer } = this.#parts;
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
      events: events.join("\n"),
      retention: { milliseconds: audit.retentionSeconds * 1000, bytes: audit.retainedBytes },
    };
    const warn = (message: string, error: unknown): void =>
      console.warn(JSON.stringify({ message, tenantId: address.id, events: events.length, error: String(error) }));
    await Promise.all([
      callStore(address, MAIN, (main) => main.report(report)).then(
        (answer) => "outcome" in answer || onAnswer(address.id, answer),
        (error) => warn("a report was lost", error),
      ),
      sendOn(events).catch((error) => warn("audit events could not be sent on", error)),
    ]);
  }
}

/** Ends early when the server shuts down. */
async function pause(milliseconds: number): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, milliseconds);
  const stopWaiting = onDrain(resolve);
  await promise;
  clearTimeout(timer);
  stopWaiting();
}
