import { unlessLost } from "../machinery/store/loss.ts";
import { MAIN } from "../machinery/store/placement.ts";
import type { CommittedEvents, Elsewhere, Report } from "../machinery/store/reports.ts";
import type { AuditLog, Gathered } from "./audit-log.ts";
import type { Place, StoreHost } from "./host.ts";

const MIN_REVISIONS = 100;

/** Brings the audit events that were committed with writes, in any of a tenant's stores, to the audit log of `main`. */
export class AuditCollector {
  readonly #log: AuditLog;
  readonly #host: StoreHost;
  readonly #place: Place;

  constructor(log: AuditLog, host: StoreHost, place: Place) {
    this.#log = log;
    this.#host = host;
    this.#place = place;
  }

  /** Committed events share the report's rows. A side store that does not answer keeps its events, and must not cost the report. */
  async report(report: Report): Promise<Elsewhere> {
    const sides = await this.#gather(report.sources ?? []).catch(() => new Map());
    // A few events of its own are not worth a row: a reader or compaction collects them. With others, they keep the order.
    const mayWait = !report.events && sides.size === 0 && this.#log.uncollectedRevisions() < MIN_REVISIONS;
    return this.#log.accept(report, mayWait ? sides : this.#withOwn(sides), this.#host.now());
  }

  async collect(stores: readonly string[]): Promise<void> {
    this.#log.collect(this.#withOwn(await this.#gather(stores)), this.#host.now());
  }

  /** Once this has settled, compaction may drop the rows that the log had when it was called. */
  async secure(): Promise<void> {
    const { address, name } = this.#place;
    if (name === MAIN) await this.collect([]);
    else if (this.#log.committedAfter(0).events.length)
      await this.#host.callStore(address, MAIN, (main) => main.collectAudit([name]));
  }

  /** Gives the last page of each side store. Earlier pages are stored on the way. */
  async #gather(stores: readonly string[]): Promise<Gathered> {
    const gathered = new Map<string, CommittedEvents>();
    for (const store of stores.filter((name) => name !== MAIN)) {
      while (!gathered.has(store)) {
        const after = this.#log.collectedFrom(store);
        const page = await this.#host
          .callStore(this.#place.address, store, (side) => side.committedEvents(after))
          .catch(unlessLost);
        if (!page || "outcome" in page) break;
        if (page.hasMore) this.#log.collect(new Map([[store, page]]), this.#host.now());
        else gathered.set(store, page);
      }
    }
    return gathered;
  }

  #withOwn(sides: Gathered): Gathered {
    for (;;) {
      const page = this.#log.committedAfter(this.#log.collectedFrom(MAIN));
      if (!page.hasMore) return new Map([...sides, [MAIN, page]]);
      this.#log.collect(new Map([[MAIN, page]]), this.#host.now());
    }
  }
}
