import { TENANT_RECORD_KEY } from "../../apis/tenancy/record.ts";
import type { Change } from "../../machinery/controller.ts";
import { conflict, forbidden, type GroupResource, StatusError, unavailable } from "../../machinery/status.ts";
import { type Key, splitKey } from "../../machinery/store/keys.ts";
import type { CommitResult, ConfigurationRevision, Job } from "../../machinery/store/rpc.ts";
import type { AdmissionAttributes, Staged } from "../contracts/admission.ts";
import type { Call } from "../contracts/call.ts";
import { StaleConfiguration } from "../storage/errors.ts";
import type { Storage } from "../storage/storage.ts";
import { assertNotHeld } from "./holds.ts";
import type { RegistryParts } from "./parts.ts";

type Full = Extract<CommitResult, { outcome: "full" }>;
type CommitOptions = { readonly preconditions?: Key[]; readonly locksKeys?: boolean };
export type CommitOutcome = Exclude<CommitResult, Full>;

/** Retries on one key are queued, so a writer that needs this many is up against something that will not yield. */
export const MAX_ATTEMPTS = 200;

const MAX_USER_LENGTH = 256;

/**
 * A job that should have run before the answer has failed. The write stands, and the queued job will try again. What
 * was refused to the job was not refused to the client, but after a fault the client is not told that all is done.
 */
function leaveToQueue(call: Call, { kind }: Job, error: unknown): void {
  if (!(error instanceof StatusError || error instanceof StaleConfiguration)) throw error;
  const message = `the write is stored, but the controller ${kind} failed and will try again: ${error.message}`;
  if (error instanceof StatusError && (error.code >= 500 || error.code === 429)) throw unavailable(message);
  call.warn(message);
}

/** Marks of deletion and the controllers' bookkeeping grow an object a little, and a full tenant needs both to shrink. */
function isCleanUp({ previous, next }: Change, { isInternal }: Call): boolean {
  if (!previous || !next?.metadata.deletionTimestamp) return false;
  return isInternal || !previous.metadata.deletionTimestamp;
}

/** The refusal after `MAX_ATTEMPTS`. */
export function tooContended(resource: GroupResource, name: string): StatusError {
  return conflict(resource, name, "too many concurrent writes; please try again");
}

export function storeIsFull(resource: GroupResource, name: string, store: string, { most, limit }: Full): StatusError {
  return forbidden(resource, name, `exceeded quota: the tenant's store "${store}" may hold at most ${most} ${limit}`);
}

/** One request's attempts to write. If another writer wins, the store locks the key for this one's next attempt. */
export class Committer {
  readonly #parts: RegistryParts;
  readonly #storage: Storage;
  readonly #id = crypto.randomUUID();
  /** Preconditions hold the writes to the configuration as it was before anything was judged. */
  readonly #judgedAt: ConfigurationRevision;
  #holdsLock = false;
  /** Whether a job has run after a commit, and may have changed what was written. */
  hasRunJobs = false;

  private constructor(parts: RegistryParts, storage: Storage) {
    this.#parts = parts;
    this.#storage = storage;
    this.#judgedAt = storage.call.cluster.configuration.revision;
  }

  static async run<T>(parts: RegistryParts, storage: Storage, write: (committer: Committer) => Promise<T>): Promise<T> {
    const committer = new Committer(parts, storage);
    try {
      return await write(committer);
    } finally {
      // The lock also ends by itself, so a failure here must not take the place of the answer.
      if (committer.#holdsLock) await storage.store.call((stub) => stub.giveUp(committer.#id)).catch(() => {});
    }
  }

  async commit(
    staged: readonly Staged[],
    { preconditions = [], locksKeys }: CommitOptions = {},
  ): Promise<CommitOutcome> {
    const { call, store, resource } = this.#storage;
    const changes = staged.map(({ change }) => change);
    const writes = staged.map(({ write }) => write);
    assertNotHeld(this.#storage, changes);
    const { queued, awaited, preconditions: ofJobs } = this.#parts.jobsFor(call, changes);
    const guards = [TENANT_RECORD_KEY, ...preconditions, ...ofJobs];
    const { objects, bytes } = call.cluster.tenant.spec.limits;
    const limits = changes.every((change) => isCleanUp(change, call)) ? undefined : { objects, bytes };
    const note = call.beforeCommit?.(changes, store.name);
    const origin = { id: this.#id, user: call.user.username.slice(0, MAX_USER_LENGTH), audit: note?.audit };
    const transaction = { ...origin, writes, jobs: queued, guards, takesTurns: locksKeys, limits };
    const result = await store.commit(transaction, this.#judgedAt);
    this.#holdsLock = result.outcome === "conflict" && locksKeys === true;
    if (result.outcome === "full") throw storeIsFull(resource, splitKey(writes[0]?.key ?? "").name, store.name, result);
    if (result.outcome !== "committed") return result;
    note?.committed();
    this.hasRunJobs ||= awaited.length > 0;
    for (const job of awaited)
      await this.#parts.runJob(call.cluster, store.name, job).catch((error) => leaveToQueue(call, job, error));
    return result;
  }

  /** Commits a write with what admission reserves for it. If a reservation conflicts, only that is made again. */
  async commitReserving(
    staged: Staged,
    attributes: AdmissionAttributes,
    options: CommitOptions,
  ): Promise<CommitOutcome> {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const reserved = await this.#parts.admission.reserve(attributes);
      const locksKeys = options.locksKeys || reserved.length > 0;
      const result = await this.commit([...reserved, staged], { ...options, locksKeys });
      if (result.outcome !== "conflict" || result.key === staged.write.key) return result;
    }
    throw tooContended(attributes.resource, attributes.name);
  }
}
