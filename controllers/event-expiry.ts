import { core, ignoreNotFound, type ObjectMeta } from "../client/index.ts";
import type { Controller } from "../machinery/controller.ts";
import type { ControllerContext } from "./context.ts";

const LIFE_MS = 3_600_000;
const MINUTE_MS = 60_000;

/** Rounded up to the minute, so that one alarm serves many Events. */
function expiryAfter(writtenAt: number): number {
  return Math.ceil((writtenAt + LIFE_MS) / MINUTE_MS) * MINUTE_MS;
}

/** A client can set an owner's time, so one in the future is passed over. */
function lastWritten({ creationTimestamp, managedFields = [] }: ObjectMeta, now: number): number {
  const times = [creationTimestamp, ...managedFields.map(({ time }) => time)].map((time) => Date.parse(time ?? ""));
  return Math.max(...times.filter((time) => time <= now));
}

/** Deletes an Event an hour after it was last written. */
export const eventExpiry: Controller<ControllerContext> = {
  name: "event-expiry",

  triggers({ resource: { kind, group }, previous, next, now }) {
    const isNewEvent = kind === "Event" && (group === "" || group === "events.k8s.io") && !previous;
    return isNewEvent ? [{ key: `${next?.metadata.namespace}/${next?.metadata.name}`, dueAt: expiryAfter(now) }] : [];
  },

  async reconcile(key, { client, now }) {
    const [namespace, name = ""] = key.split("/");
    const events = client.resource(core.events, namespace);
    const { metadata } = (await events.getMetadata(name).catch(ignoreNotFound)) ?? {};
    if (!metadata) return undefined;
    const expiry = expiryAfter(lastWritten(metadata, now()));
    if (expiry > now()) return expiry;
    await events.delete(name, { preconditions: { resourceVersion: metadata.resourceVersion } }).catch(ignoreNotFound);
    return undefined;
  },
};
