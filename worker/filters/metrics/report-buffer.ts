// What an isolate has seen of a tenant and not yet told its store. Only values are shared between requests: the timer
// and the store call of a report belong to the one request that scheduled it.
import type { TenantAddress } from "../../../machinery/store/placement.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import type { Accounts, Report } from "../../../machinery/store/reports.ts";
import { Tally } from "../../../machinery/tally.ts";
import type { Exchange } from "../../endpoints/request/call.ts";
import { onDrain } from "../../platform/drain.ts";
import { callStore } from "../../platform/stubs.ts";
import type { Runtime } from "../../runtime.ts";
import { sendOn } from "../audit/sinks.ts";
import { learnOfOthers } from "../flowcontrol/gate.ts";

export const REPORT_AFTER_MS = 5000;
/** A report that is this late was lost with its request, and another is scheduled. */
const OVERDUE_MS = 5000;
/** Characters of events at which a report goes at once. With one event more, a batch still fits a row. */
const BATCH_LENGTH = 128 * 1024;
/** The same for all tenants of the isolate together. */
const WAITING_LENGTH = 4 * 1024 * 1024;

const buffers = new Map<string, ReportBuffer>();
let waitingLength = 0;
let isolate: string | undefined;

export function callAccounts<T>(
  { env }: Runtime,
  address: TenantAddress,
  store: string,
  call: (accounts: Accounts) => Promise<T>,
): Promise<T> {
  return callStore<T, Accounts>(env, address, store, call);
}

export class ReportBuffer {
  readonly #address: TenantAddress;
  readonly #events: string[] = [];
  #length = 0;
  #dueAt = Number.POSITIVE_INFINITY;
  readonly tally = new Tally();
  admitted = 0;
  /** Events of requests that no rate limit paid for. */
  unpaidEvents = 0;

  private constructor(address: TenantAddress) {
    this.#address = address;
  }

  /** Good until the caller next awaits. */
  static of(address: TenantAddress): ReportBuffer {
    let buffer = buffers.get(address.id);
    if (!buffer) {
      buffer = new ReportBuffer(address);
      buffers.set(address.id, buffer);
    }
    return buffer;
  }

  /** Lets a reader see all that this isolate knows. */
  static async settle(runtime: Runtime, { id }: TenantAddress): Promise<void> {
    const buffer = buffers.get(id);
    if (buffer) await buffer.#report(runtime);
  }

  append(event: string): void {
    this.#events.push(event);
    this.#length += event.length;
    waitingLength += event.length;
  }

  reportWithin(milliseconds: number, exchange: Exchange): void {
    const { runtime, receivedAt: now } = exchange;
    if (this.#length >= BATCH_LENGTH || (this.#length > 0 && waitingLength >= WAITING_LENGTH)) {
      exchange.waitUntil(this.#report(runtime));
    } else if (this.#dueAt > Date.now() + milliseconds || this.#dueAt < now - OVERDUE_MS) {
      this.#dueAt = Date.now() + milliseconds;
      exchange.waitUntil(pause(milliseconds).then(() => this.#report(runtime)));
    }
  }

  /** Never fails: a store's trouble costs this report, and no request. */
  async #report(runtime: Runtime): Promise<void> {
    const address = this.#address;
    if (buffers.get(address.id) !== this) return;
    buffers.delete(address.id);
    waitingLength -= this.#length;
    isolate ??= crypto.randomUUID();

    const events = this.#events.splice(0);
    const { retentionSeconds, retainedBytes } = runtime.options.audit;
    const report: Report = {
      id: crypto.randomUUID(),
      isolate,
      admitted: this.admitted,
      series: this.tally.series,
      events: events.join("\n"),
      retention: { milliseconds: retentionSeconds * 1000, bytes: retainedBytes },
    };
    const warn = (message: string, error: unknown): void =>
      console.warn(JSON.stringify({ message, tenantId: address.id, events: events.length, error: String(error) }));

    const stored = callAccounts(runtime, address, MAIN, (main) => main.report(report));
    await Promise.all([
      stored.then(
        (answer) => "outcome" in answer || learnOfOthers(address.id, answer),
        (error) => warn("a report was lost", error),
      ),
      sendOn(runtime, events).catch((error) => warn("audit events could not be sent on", error)),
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
