import { events } from "../../client/generated/core.v1.ts";
import type { KubeObject } from "../../client/index.ts";
import { timestamp } from "../../machinery/object.ts";
import { StatusError } from "../../machinery/status.ts";
import type { ControllerContext } from "../context.ts";
import type { ControllerId, Setback, SyncError } from "./context.ts";
import { managerOf } from "./identity.ts";

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 300_000;
const MAX_MESSAGE_LENGTH = 1024;
const MAX_NAME_PREFIX_LENGTH = 120;

type Failed = {
  readonly id: ControllerId;
  readonly parent: KubeObject;
  readonly subject: string;
  readonly error: SyncError;
  readonly earlier: Setback | undefined;
};

/** A parent has one Event for each controller and reason, and a repeat raises its count. */
async function recordEvent(
  { client, now }: ControllerContext,
  { id, parent }: Failed,
  setback: Setback,
): Promise<void> {
  const { apiVersion, kind, metadata } = parent;
  const { namespace, name = "", uid = "" } = metadata;
  const { reason, message, attempts, since } = setback;
  const fieldManager = managerOf(id);
  const parts = [name.slice(0, MAX_NAME_PREFIX_LENGTH), id.name, uid.slice(0, 8), reason.toLowerCase()];
  const event = {
    // Events about cluster-wide objects live in `default`.
    metadata: { name: parts.join("."), namespace: namespace ?? "default" },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    source: { component: fieldManager },
    ...{ type: "Warning", reason, message, count: attempts, firstTimestamp: since, lastTimestamp: timestamp(now()) },
  };
  try {
    await client.resource(events).apply(event, { fieldManager, force: true });
  } catch (error) {
    // A namespace that is going takes no Event. The controller's status still has the failure.
    if (!(error instanceof StatusError)) throw error;
  }
}

/** Shows a failure on the parent and on the controller. Returns when to try again. */
export async function backOff(context: ControllerContext, failed: Failed): Promise<number> {
  const { id, parent, subject, error, earlier } = failed;
  const { namespace, name = "" } = parent.metadata;
  const now = context.now();
  const attempts = (earlier?.attempts ?? 0) + 1;
  const dueAt = now + Math.min(FIRST_BACKOFF_MS * 2 ** (attempts - 1), MAX_BACKOFF_MS);
  const setback: Setback = {
    ...{ tenant: context.hooks.tenant, namespace, name, subject, attempts, dueAt },
    reason: error.reason,
    message: error.message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed(),
    since: earlier?.since ?? timestamp(now),
    retryAt: timestamp(dueAt),
  };
  await context.hooks.setbacks.set(id, setback, setback);
  await recordEvent(context, failed, setback);
  return dueAt;
}
