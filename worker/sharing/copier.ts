import { boundExportIn } from "../../apis/kcp/bound.ts";
import { EXPORT_STATUS_JOB } from "../../apis/kcp/exports.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { Shipment } from "../../machinery/store/copies.ts";
import { endOf } from "../../machinery/store/keys.ts";
import { EXPORTS } from "../../machinery/store/placement.ts";
import { passOver } from "../../machinery/work.ts";
import { type Call, internalCall } from "../contracts/call.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { holdingConfigurations } from "../storage/configuration-scope.ts";
import { TenantGone } from "../storage/errors.ts";
import { Storage } from "../storage/storage.ts";
import { copyOf, type Feed, feedsOf, keyOfCopy } from "./feeds.ts";
import { type Cursor, type Member, progressOf, readMember } from "./members.ts";
import { type Kept, replacement } from "./records.ts";
import type { Link } from "./register.ts";

const PAGE_OBJECTS = 250;
/** A page of the consumer's store, and its copies. */
const STEP_BYTES = 2 * 1024 * 1024;
/** An object is parsed, printed and stored. */
const PASSES = 3;
const BYTES_PER_VALUE = 16;
/** Consumers often change together, and one count after them will do. */
const COUNT_AFTER_MS = 500;

export interface CopierParts {
  readonly builtin: readonly Resource[];
  readonly call: Call;
  readonly link: Link;
  readonly provider: Cluster;
  /** The consumer as it is now; nothing, if it is gone. */
  openConsumer(): Promise<Cluster | undefined>;
  /** The UID of a consumer that has just been found to be allowed in. */
  readonly admitted?: string;
}

/** One step: what it writes, and the member's record after it. */
type Step = Omit<Shipment, "progress" | "jobs"> & { readonly member: Member | undefined; readonly isLast?: boolean };
type Source = { readonly consumer: Cluster; readonly store: string; readonly feeds: readonly Feed[] };

function withCursor(member: Member, store: string, cursor: Cursor | undefined): Member {
  return { ...member, cursors: { ...member.cursors, [store]: cursor } };
}

function withIncomplete(member: Member, feeds: readonly Feed[]): Member {
  return { ...member, feeds: { ...member.feeds, ...Object.fromEntries(feeds.map(({ prefix }) => [prefix, ""])) } };
}

function isComplete(member: Member, { prefix, signature }: Feed): boolean {
  return member.feeds[prefix] === signature;
}

/**
 * Brings an export's copies of one consumer's objects up to date. Any number may run at once. Each step reads the
 * member's record, then the consumer's configuration, and commits only if the record is unchanged. So once a step has
 * acted on a withdrawn claim, none that began before it can commit.
 */
export class Copier {
  readonly #parts: CopierParts;
  /** The record as this copier last wrote it, which spares the next step a read. */
  #written: Kept<Member> | undefined;
  /** How many objects it has sent. */
  sent = 0;

  constructor(parts: CopierParts) {
    this.#parts = parts;
  }

  /** Says whether it got to the end of the store's log. */
  async run(store: string, maxSteps: number): Promise<boolean> {
    for (let steps = 0; steps < maxSteps; steps++)
      if (await holdingConfigurations(() => this.#step(store))) return true;
    return false;
  }

  async #step(store: string): Promise<boolean> {
    const { provider, link, openConsumer } = this.#parts;
    const kept = this.#written ?? (await readMember(provider, link.export, link.consumer));
    const consumer = await openConsumer();
    const { share } = consumer ?? provider;
    await share.turn();
    using room = await share.hold(STEP_BYTES);
    const step = await this.#plan(kept.value, consumer, store);
    const bytes = step?.copies.reduce((sum, { value }) => sum + (value?.bytes ?? 0), 0) ?? 0;
    room.resize(bytes);
    share.charge(PASSES * passOver({ values: bytes / BYTES_PER_VALUE, characters: bytes }));
    return !step || Boolean((await this.#commit(kept, step)) && step.isLast);
  }

  async #plan(known: Member | undefined, consumer: Cluster | undefined, store: string): Promise<Step | undefined> {
    const { builtin, link, admitted } = this.#parts;
    const bound = consumer && boundExportIn(consumer.configuration, link);
    const isMember = consumer !== undefined && consumer.identity === (known?.uid ?? admitted);
    const feeds = isMember && bound ? feedsOf(consumer, bound, builtin) : [];
    if (!known && !feeds.length) return undefined;
    const member = { uid: admitted ?? "", feeds: {}, cursors: {}, ...known, progress: progressOf(bound) };

    const withdrawn = Object.keys(member.feeds).find((held) => !feeds.some(({ prefix }) => prefix === held));
    if (withdrawn) {
      const { [withdrawn]: _signature, ...rest } = member.feeds;
      return { member: { ...member, feeds: rest }, copies: [], sweep: [withdrawn, endOf(withdrawn)] };
    }
    if (!consumer || !feeds.length) return { member: undefined, copies: [] };

    const source = { consumer, store, feeds: feeds.filter((feed) => feed.store === store) };
    const incomplete = source.feeds.filter((feed) => !isComplete(member, feed));
    const marked = withIncomplete(member, incomplete);
    const cursor = member.cursors[store];
    const resumed = incomplete.find(({ signature }) => signature === cursor?.comparing?.signature);
    if (resumed) return this.#compare(marked, source, resumed, cursor);
    if (cursor && incomplete.length < source.feeds.length) return this.#follow(marked, source, cursor);
    return incomplete[0] ? this.#compare(marked, source, incomplete[0]) : { member, copies: [], isLast: true };
  }

  /** Copies one batch of the log. A new feed starts at its end, so that the others skip no change. */
  async #follow(member: Member, { consumer, store, feeds }: Source, cursor: Cursor): Promise<Step> {
    const complete = feeds.filter((feed) => isComplete(member, feed));
    const ranges = complete.map(({ range }) => range);
    const batch = await consumer.store(store).call((stub) => stub.changes(ranges, cursor.revision, "confirmed"));
    if (batch.outcome === "compacted") {
      // The log still has every object as it was at its oldest revision, and each change since.
      const comparing = { signature: feeds[0]?.signature ?? "" };
      return {
        member: withCursor(withIncomplete(member, feeds), store, { revision: batch.oldest, comparing }),
        copies: [],
      };
    }
    if (batch.outcome !== "changes") throw new TenantGone();
    const tenants = { consumer, provider: this.#parts.provider };
    const copies = batch.changes.map(({ range, key, stored }) => copyOf(complete[range] as Feed, tenants, key, stored));
    const next = batch.isAtHead ? feeds.find((feed) => !complete.includes(feed)) : undefined;
    return {
      member: withCursor(member, store, { revision: batch.revision, comparing: next && { signature: next.signature } }),
      copies: await Promise.all(copies),
      isLast: batch.isAtHead && !next,
    };
  }

  /** Makes one page of a feed's copies like their originals: as of the cursor, or else as they are now. */
  async #compare(member: Member, { consumer, store, feeds }: Source, feed: Feed, cursor?: Cursor): Promise<Step> {
    // Opening a resource writes the objects that a tenant starts with.
    if (feed.builtin) await Storage.open(internalCall(consumer, this.#parts.call), feed.builtin);
    const after = cursor?.comparing?.after;
    const page = await consumer
      .store(store)
      .list(feed.range, { revision: cursor?.revision, after, limit: PAGE_OBJECTS });
    if (page.outcome !== "page")
      return { member: withCursor(withIncomplete(member, feeds), store, undefined), copies: [] };

    const tenants = { consumer, provider: this.#parts.provider };
    const next = page.next ? feed : feeds.find((other) => other !== feed && !isComplete(member, other));
    const advanced = page.next ? member : { ...member, feeds: { ...member.feeds, [feed.prefix]: feed.signature } };
    const comparing = next && { signature: next.signature, after: page.next };
    return {
      member: withCursor(advanced, store, { revision: page.revision, comparing }),
      copies: await Promise.all(page.entries.map((entry) => copyOf(feed, tenants, entry.key, entry))),
      sweep: [
        after ? keyOfCopy(feed, consumer, after) : feed.prefix,
        page.next ? keyOfCopy(feed, consumer, page.next) : endOf(feed.prefix),
      ],
    };
  }

  async #commit(kept: Kept<Member>, { member, copies, sweep }: Step): Promise<boolean> {
    const { provider, link, call } = this.#parts;
    if (!copies.length && !sweep && deepEqual(member, kept.value)) return true;
    const count = { kind: EXPORT_STATUS_JOB, key: `${link.export} recount`, dueAt: call.now() + COUNT_AFTER_MS };
    const jobs = deepEqual(member?.progress, kept.value?.progress) ? [] : [count];
    const shipment = { progress: replacement(kept, member), copies, sweep, jobs };
    const result = await provider.store(EXPORTS).call((stub) => stub.copy(shipment));
    if (result.outcome === "gone") throw new TenantGone();
    this.sent += copies.length;
    this.#written =
      result.outcome === "copied" && member ? { ...kept, revision: result.revision, value: member } : undefined;
    return result.outcome === "copied";
  }
}
