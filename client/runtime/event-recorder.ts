import { LRUCache } from "lru-cache";
import type { Event } from "../../apis/generated/core.v1.ts";
import { timestamp } from "../../machinery/object.ts";
import { ignoreNotFound } from "../../machinery/status.ts";
import type { Client } from "../client.ts";
import { events } from "../generated/core.v1.ts";
import type { ApiObject, Input } from "../ref.ts";
import type { ResourceClient } from "../resource.ts";

export type EventType = "Normal" | "Warning";

/** One Event and its repeats. `written` is the count that the server was last sent. */
type Series = { event: Input<Event>; count: number; written: number; writing: Promise<void> };

const MAX_SERIES = 4096;
const MAX_MESSAGE_LENGTH = 1024;
const MAX_NAME_PREFIX_LENGTH = 200;
const WRITE_TIMEOUT_MS = 10_000;

/** Writes Events. A repeat raises the count of the first, and a burst of repeats is one write. */
export class EventRecorder {
  readonly #events: ResourceClient<Event>;
  readonly #component: string;
  readonly #onError: (error: unknown) => void;
  readonly #series = new LRUCache<string, Series>({ max: MAX_SERIES });

  constructor(client: Client, component: string, onError: (error: unknown) => void = console.error) {
    this.#events = client.resource(events);
    this.#component = component;
    this.#onError = onError;
  }

  /** Never rejects: a lost Event must not fail the work that it reports. */
  record(object: ApiObject, type: EventType, reason: string, message: string): Promise<void> {
    const { namespace, name, uid } = object.metadata;
    const shown = message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed();
    const key = JSON.stringify([object.kind, namespace, name, uid, type, reason, shown]);
    const series = this.#series.get(key) ?? this.#start(object, { type, reason, message: shown });
    this.#series.set(key, series);
    series.count++;
    series.writing = series.writing.then(() => this.#write(series)).catch(this.#onError);
    return series.writing;
  }

  #start({ apiVersion, kind, metadata }: ApiObject, what: Input<Event>): Series {
    const { namespace, name = "", uid, resourceVersion } = metadata;
    const suffix = crypto.randomUUID().slice(-12);
    const event = {
      ...what,
      // Events about cluster-wide objects live in `default`.
      metadata: { name: `${name.slice(0, MAX_NAME_PREFIX_LENGTH)}.${suffix}`, namespace: namespace ?? "default" },
      involvedObject: { apiVersion, kind, namespace, name, uid, resourceVersion },
      source: { component: this.#component },
      reportingComponent: this.#component,
      firstTimestamp: timestamp(Date.now()),
    };
    return { event, count: 0, written: 0, writing: Promise.resolve() };
  }

  async #write(series: Series): Promise<void> {
    const { event, count, written } = series;
    if (count === written) return;
    series.written = count;
    const latest = { count, lastTimestamp: timestamp(Date.now()) };
    const options = { signal: AbortSignal.timeout(WRITE_TIMEOUT_MS) };
    // The first write may have failed, or the Event expired since.
    if (written && (await this.#events.mergePatch(event, latest, options).catch(ignoreNotFound))) return;
    await this.#events.create({ ...event, ...latest }, options);
  }
}
