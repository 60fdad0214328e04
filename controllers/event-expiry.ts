import type { Event } from "../apis/generated/core.v1.ts";
import { paged } from "../client/collection.ts";
import { core, hasReason, type ObjectMeta, type ResourceClient } from "../client/index.ts";
import type { Controller } from "../machinery/controller.ts";
import type { ControllerContext } from "./context.ts";

const LIFE_MS = 3_600_000;
const MINUTE_MS = 60_000;
const EVENTS_PER_PAGE = 500;
const DELETES_PER_RUN = 1000;
/** A sweep reads all of a namespace's Events, so it waits for so long for each: ten minutes after 100,000. */
const PAUSE_MS_PER_EVENT = 6;
const MAX_PAUSE_MS = 10 * MINUTE_MS;

/** Rounded up to the minute, so that one alarm serves many Events. */
function expiryAfter(writtenAt: number): number {
  return Math.ceil((writtenAt + LIFE_MS) / MINUTE_MS) * MINUTE_MS;
}

/** A client can set an owner's time, so one in the future is passed over. */
function lastWritten({ creationTimestamp, managedFields = [] }: ObjectMeta, now: number): number {
  const times = [creationTimestamp, ...managedFields.map(({ time }) => time)].map((time) => Date.parse(time ?? ""));
  return Math.max(...times.filter((time) => time <= now));
}

async function* metadataOf(events: ResourceClient<Event>): AsyncGenerator<ObjectMeta> {
  for await (const { items } of paged((page) => events.listMetadata(page), { limit: EVENTS_PER_PAGE }))
    for (const { metadata } of items) yield metadata;
}

/** Deletes Events an hour after they were last written. A job for each would take two more rows, so a namespace has one. */
export const eventExpiry: Controller<ControllerContext> = {
  name: "event-expiry",

  triggers({ resource: { kind, group }, previous, next, now }) {
    const isNewEvent = kind === "Event" && (group === "" || group === "events.k8s.io") && !previous;
    return isNewEvent ? [{ key: next?.metadata.namespace ?? "", dueAt: expiryAfter(now) }] : [];
  },

  async reconcile(namespace, { client, now }) {
    const events = client.resource(core.events, namespace);
    let [seen, deleted, due] = [0, 0, Number.POSITIVE_INFINITY];
    let refusal: unknown;
    for await (const metadata of metadataOf(events)) {
      const { name = "", resourceVersion, deletionTimestamp } = metadata;
      const expiry = expiryAfter(lastWritten(metadata, now()));
      seen++;
      if (expiry > now()) due = Math.min(due, expiry);
      if (expiry > now() || deletionTimestamp) continue;
      try {
        await events.delete(name, { preconditions: { resourceVersion } });
        if (++deleted === DELETES_PER_RUN) return now();
      } catch (error) {
        if (hasReason(error, "Conflict")) due = Math.min(due, expiryAfter(now()));
        // One that admission keeps must not keep the others.
        else if (!hasReason(error, "NotFound")) refusal ??= error;
      }
    }
    if (refusal) throw refusal;
    return Number.isFinite(due) ? Math.max(due, now() + Math.min(seen * PAUSE_MS_PER_EVENT, MAX_PAUSE_MS)) : undefined;
  },
};
