import type { Checked, CommitResult, ConfigurationCheck, Transaction } from "../machinery/store/rpc.ts";
import { GroupCommit } from "./group-commit.ts";
import { KeyLocks } from "./key-locks.ts";
import type { Lifecycle } from "./lifecycle.ts";

/** Decides when a commit goes ahead: together with those that share its flush, and after those that hold its keys. */
export class CommitQueue {
  readonly #lifecycle: Lifecycle;
  readonly #locks = new KeyLocks();
  readonly #group = new GroupCommit();

  constructor(lifecycle: Lifecycle) {
    this.#lifecycle = lifecycle;
  }

  async commit(transaction: Transaction, check: ConfigurationCheck): Promise<Checked<CommitResult>> {
    const lifecycle = this.#lifecycle;
    await this.#group.join();
    const { id, writes, takesTurns, founds, isRepeat } = transaction;
    if (founds) lifecycle.provision();
    const contested = writes.find(({ key }) => this.#locks.isContested(key));
    if (contested) await this.#locks.take(contested.key, id);
    const database = isRepeat ? (await lifecycle.ready())?.database : undefined;
    database?.repeats.note(transaction);
    // A repeat may have committed under a configuration that is no longer current, and must not be replayed.
    const hasCommitted = database?.log.revisionOf(id) !== undefined;
    const result = hasCommitted
      ? await lifecycle.checked("confirmed", (opened) => opened.commit({ ...transaction, guards: [] }))
      : await lifecycle.checked(check, (opened) => opened.commit(transaction));
    if (result.outcome === "conflict" && takesTurns) {
      await this.#locks.take(result.key, id);
      // Others have written while it waited, and what it lost to would only lose again.
      return { ...result, current: lifecycle.opened?.database.objects.get(result.key) };
    }
    this.#locks.release(id);
    return result;
  }

  /** For a first attempt. Nothing, and no effect, if it would have to wait for a key. */
  commitAtOnce(transaction: Transaction, check: ConfigurationCheck): Promise<Checked<CommitResult> | undefined> {
    return this.#lifecycle.checked(check, async (opened) => {
      if (transaction.writes.some(({ key }) => this.#locks.isContested(key))) return undefined;
      const result = await opened.commit(transaction);
      return result.outcome === "conflict" && transaction.takesTurns ? undefined : result;
    });
  }

  unlock(id: string): void {
    this.#locks.release(id);
  }
}
