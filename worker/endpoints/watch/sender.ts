import type { ObjectMeta, Status } from "../../../machinery/generated/meta.v1.ts";
import { type Frame, MAX_PUSHED_BYTES, type StoredEvent } from "../../../machinery/store/frames.ts";
import type { Revision } from "../../../machinery/store/rpc.ts";
import type { Share } from "../../contracts/share.ts";
import type { Watch } from "../../contracts/store.ts";
import type { SharedValues } from "../../platform/shares/shared-values.ts";
import { type Listing, PAGE_ROOM } from "../../storage/list.ts";
import type { Selection } from "../../storage/selection.ts";
import type { Outflow, Packet } from "../response/outflow.ts";
import type { EventPrinter } from "./printer.ts";
import type { Sink } from "./sink.ts";

export interface SenderParts {
  readonly share: Share;
  readonly source: Watch;
  readonly selection: Selection;
  readonly printer: EventPrinter;
  readonly sink: Sink;
  readonly outflow: Outflow;
  /** Large batches as they were last sent, for the other watchers of the same thing. */
  readonly packets: SharedValues<Packet>;
  /** The same for all watches that are sent the same bytes. */
  readonly audience: string;
}

/** Events as the store sent them, as they are printed, and encoded. */
const COPIES = 3;
/** Passing these on costs less than waiting for a turn does. */
const FEW_EVENTS = 32;

/** Brings one watch's events to its client. */
export class EventSender {
  readonly #parts: SenderParts;

  constructor(parts: SenderParts) {
    this.#parts = parts;
  }

  /** Sends the next page. */
  initial(listing: Listing): Promise<void> {
    const added = (read: Listing["next"]) => async (): Promise<Packet> =>
      this.#print((await read()).map((entry) => ({ ...entry, type: "ADDED" })));
    const remake = this.#parts.printer.isRepeatable ? added(listing.again) : undefined;
    return this.#parts.outflow.send({ room: listing.needsRoom ? PAGE_ROOM : 0, make: added(listing.next), remake });
  }

  /** Leaves out what came after `last`. */
  async changes(frames: readonly Frame[], last = Number.POSITIVE_INFINITY): Promise<void> {
    let events: StoredEvent[] = [];
    for (const frame of frames) {
      events.push(...frame.events);
      if (!frame.deferred) continue;
      await this.#sendNow(events, last);
      events = [];
      await this.#sendDeferred(frame, frame.deferred, last);
    }
    await this.#sendNow(events, last);
  }

  bookmark(metadata: ObjectMeta): Promise<void> {
    const { outflow, sink, printer } = this.#parts;
    return outflow.sendNow(sink.pack([printer.bookmark(metadata)]));
  }

  error(status: Status): Promise<void> {
    const { outflow, sink, printer } = this.#parts;
    return outflow.sendNow(sink.pack([printer.error(status)]));
  }

  async #sendNow(events: readonly StoredEvent[], last: Revision): Promise<void> {
    const selected = events.length ? await this.#select(events, last) : [];
    if (selected.length) await this.#parts.outflow.sendNow(await this.#print(selected));
  }

  #sendDeferred(frame: Frame, { after, bytes }: NonNullable<Frame["deferred"]>, last: Revision): Promise<void> {
    const { source, outflow, printer, packets, audience } = this.#parts;
    const print = async (): Promise<Packet> => this.#print(await this.#select(await source.eventsOf(frame), last));
    const room = COPIES * bytes;
    if (!printer.isRepeatable) return outflow.send({ room, make: print });
    const key = `${audience} ${after} ${Math.min(frame.revision, last)}`;
    const make = (): Promise<Packet> => packets.get(key, print);
    return (
      (bytes <= MAX_PUSHED_BYTES && outflow.trySend(packets.peek(key))) ||
      outflow.send({ room, make, remake: make, isShared: true })
    );
  }

  #select(events: readonly StoredEvent[], last: Revision): Promise<readonly StoredEvent[]> {
    return this.#parts.selection.events(events.filter(({ revision }) => revision <= last));
  }

  async #print(events: readonly StoredEvent[]): Promise<Packet> {
    const { share, sink, printer } = this.#parts;
    if (printer.decodes || events.length > FEW_EVENTS) await share.turn();
    return sink.pack(await printer.changes(events));
  }
}
