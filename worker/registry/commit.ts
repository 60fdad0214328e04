import type { Change, Reference } from "../../machinery/controller.ts";
import { conflict, forbidden, type GroupResource, type StatusError } from "../../machinery/status.ts";
import { type Key, keyOf, splitKey } from "../../machinery/store/keys.ts";
import type { CommitResult, ConfigurationRevision, Job } from "../../machinery/store/rpc.ts";
import type { Call } from "../contracts/call.ts";
import { noteCommitted } from "../storage/recent-writes.ts";
import type { Staged, Storage } from "../storage/storage.ts";
import { resourceOfKind } from "./catalog.ts";

type Full = Extract<CommitResult, { outcome: "full" }>;
export type CommitOutcome = Exclude<CommitResult, Full>;

/** Conflicts come in turns, so a writer that needs this many is up against something that will not yield. */
export const MAX_ATTEMPTS = 200;
/** A job that ran before the answer is queued only in case of a crash, and need not run again at once. */
const SAFETY_NET_MS = 30_000;

/** Marks of deletion and the controllers' bookkeeping grow an object a little, and a full tenant needs both to shrink. */
function isCleanUp({ previous, next }: Change, { isInternal }: Call): boolean {
  if (!previous || !next?.metadata.deletionTimestamp) return false;
  return isInternal || !previous.metadata.deletionTimestamp;
}

function locate(call: Call, { apiVersion, kind, namespace = "", name, uid }: Reference): Job["unless"] {
  const resource = resourceOfKind(call, apiVersion, kind);
  return resource && { key: keyOf(resource, resource.isNamespaced ? namespace : "", name), identity: uid };
}

/** The refusal after `MAX_ATTEMPTS`. */
export function tooContended(resource: GroupResource, name: string): StatusError {
  return conflict(resource, name, "too many concurrent writes; please try again");
}

export function storeIsFull(resource: GroupResource, name: string, store: string, { most, limit }: Full): StatusError {
  return forbidden(resource, name, `exceeded quota: the tenant's store "${store}" may hold at most ${most} ${limit}`);
}

/** One request's attempts to write. If it loses to another writer it gets a turn, which it must use or give up. */
export class Committer {
  readonly #storage: Storage;
  readonly #id = crypto.randomUUID();
  /** Preconditions hold the writes to the configuration as it was before anything was judged. */
  readonly #epoch: ConfigurationRevision;
  #hasTurn = false;

  private constructor(storage: Storage) {
    this.#storage = storage;
    this.#epoch = storage.call.cluster.configuration.revision;
  }

  static async run<T>(storage: Storage, write: (committer: Committer) => Promise<T>): Promise<T> {
    const committer = new Committer(storage);
    try {
      return await write(committer);
    } finally {
      if (committer.#hasTurn) await storage.call.cluster.giveUp(storage.store, committer.#id);
    }
  }

  async commit(
    staged: readonly Staged[],
    { guards, takesTurns }: { guards?: Key[]; takesTurns?: boolean } = {},
  ): Promise<CommitOutcome> {
    const { call, store } = this.#storage;
    const { cluster, runtime } = call;
    // A batch of writes often asks for one job many times. As in the store, the earliest time wins.
    const queued = new Map<string, Job>();
    const awaited: Job[] = [];
    for (const controller of runtime.triggers) {
      for (const { change } of staged) {
        for (const { unlessAlive, ...trigger } of controller.triggers(change)) {
          const job = { ...trigger, kind: controller.name, unless: unlessAlive && locate(call, unlessAlive) };
          const isAwaited = controller.runsBeforeAnswer && job.dueAt === undefined;
          if (isAwaited) awaited.push(job);
          const [id, due] = [`${job.kind} ${job.key}`, isAwaited ? { ...job, dueAt: change.now + SAFETY_NET_MS } : job];
          const other = queued.get(id);
          if (!other || (due.dueAt ?? 0) <= (other.dueAt ?? 0)) queued.set(id, due);
        }
      }
    }
    const writes = staged.map(({ write }) => write);
    const { objects, bytes } = cluster.tenant.spec.limits;
    const transaction = {
      id: this.#id,
      writes,
      jobs: [...queued.values()],
      guards,
      takesTurns,
      limits: staged.every(({ change }) => isCleanUp(change, call)) ? undefined : { objects, bytes },
    };
    const result = await cluster.commit(store, transaction, this.#epoch);
    if (result.outcome === "committed") noteCommitted(this.#storage, writes, result.revision);
    this.#hasTurn = result.outcome === "conflict" && takesTurns === true;
    if (result.outcome === "full")
      throw storeIsFull(this.#storage.resource, splitKey(writes[0]?.key ?? "").name, store, result);
    if (result.outcome === "committed")
      for (const { kind, key } of awaited) await runtime.runJob(cluster.address, store, kind, key);
    return result;
  }
}
