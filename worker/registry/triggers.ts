import { type Change, type Controller, jobKind, type Origin, type Reference } from "../../machinery/controller.ts";
import { type Key, keyOf, resourcePrefix } from "../../machinery/store/keys.ts";
import type { Job } from "../../machinery/store/rpc.ts";
import type { Call } from "../contracts/call.ts";
import type { Catalog } from "../contracts/catalog.ts";

/** A controller, as far as a write is concerned. */
export type Triggered = Pick<Controller<never>, "name" | "triggers" | "triggersDependOn" | "runsBeforeAnswer">;

/** The jobs that commit with a write. Those that are `awaited` also run before it is answered. */
export type Jobs = {
  readonly queued: readonly Job[];
  readonly awaited: readonly Job[];
  /** Prefixes of configuration. If one has changed since, a job may be missing. */
  readonly preconditions: readonly Key[];
};
export type JobsFor = (call: Call, changes: readonly Change[]) => Jobs;

/** A job that ran before the answer is queued only in case of a crash, and need not run again at once. */
const SAFETY_NET_MS = 30_000;

export function createJobsFor(controllers: readonly Triggered[], catalog: Catalog): JobsFor {
  const dependencies = controllers.flatMap(({ triggersDependOn = [] }) => triggersDependOn.map(resourcePrefix));

  function locate(call: Call, { apiVersion, kind, namespace = "", name, uid }: Reference): Job["unless"] {
    const resource = catalog.ofKind(call, apiVersion, kind);
    return resource && { key: keyOf(resource, resource.isNamespaced ? namespace : "", name), identity: uid };
  }

  return (call, changes) => {
    // A batch of writes often asks for one job many times. As in the store, the earliest time wins.
    const queued = new Map<string, Job>();
    const awaited: Job[] = [];
    const origin: Origin = {
      username: call.user.username,
      resourceOfKind: (apiVersion, kind) => catalog.ofKind(call, apiVersion, kind),
    };
    for (const controller of controllers) {
      for (const change of changes) {
        for (const { unlessAlive, lane, ...trigger } of controller.triggers(change, origin)) {
          const kind = jobKind(controller.name, lane);
          const job = { ...trigger, kind, unless: unlessAlive && locate(call, unlessAlive) };
          const isAwaited = controller.runsBeforeAnswer && job.dueAt === undefined;
          if (isAwaited) awaited.push(job);
          const [id, due] = [`${job.kind} ${job.key}`, isAwaited ? { ...job, dueAt: change.now + SAFETY_NET_MS } : job];
          const other = queued.get(id);
          if (!other || (due.dueAt ?? 0) <= (other.dueAt ?? 0)) queued.set(id, due);
        }
      }
    }
    // The server's own writes below the API have nobody to replay them.
    return { queued: [...queued.values()], awaited, preconditions: call.isInternal ? [] : dependencies };
  };
}
