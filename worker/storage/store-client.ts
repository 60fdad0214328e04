import { StatusError } from "../../machinery/status.ts";
import type { Key } from "../../machinery/store/keys.ts";
import { StoreLost } from "../../machinery/store/loss.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type {
  CommitResult,
  Compacted,
  Entries,
  Entry,
  Future,
  History,
  HistoryRequest,
  IndexEntry,
  Job,
  Lookup,
  Occupied,
  Page,
  PageRequest,
  Range,
  Revision,
  Shareable,
  Transaction,
  Write,
} from "../../machinery/store/rpc.ts";
import type { CallStore, StoreStub } from "../../machinery/store/stub.ts";
import { TRUST_KEY } from "../../machinery/trust.ts";
import type { Store, Watch } from "../contracts/store.ts";
import { isEncrypted } from "./codec.ts";
import type { ConfigurationChecker } from "./configuration-check.ts";
import { TenantGone, UncertainWrite } from "./errors.ts";
import { UNANNOUNCED_BYTES } from "./read-entry.ts";
import type { RecentWrites } from "./recent-writes.ts";
import { ResumingWatch } from "./resuming-watch.ts";

const SERVER_USER = "system:edgeplane";

/** Even a store that is overloaded may have committed. */
function asUncertain(error: unknown): never {
  throw error instanceof StatusError && !(error instanceof StoreLost) ? new UncertainWrite(error.message) : error;
}

/** Whether a commit can share a call: it is small, and waits for no other store. */
function isPlain({ writes, founds }: Omit<Transaction, "epoch">): boolean {
  const bytes = writes.reduce((sum, { value }) => sum + (value?.bytes ?? 0), 0);
  return !founds && bytes <= UNANNOUNCED_BYTES && !writes.some(({ configures }) => configures);
}

/** What the clients of one request's stores share. */
export interface Connection {
  readonly address: TenantAddress;
  readonly checker: ConfigurationChecker;
  readonly callStore: CallStore;
  readonly callTogether: CallStore<Shareable>;
  readonly recentWrites: RecentWrites;
}

/** A store, reached through its Durable Object. */
export class StoreClient implements Store {
  readonly #connection: Connection;
  readonly #checker: ConfigurationChecker;
  readonly name: string;
  #commitsSent = 0;

  constructor(connection: Connection, name: string) {
    this.#connection = connection;
    this.#checker = connection.checker;
    this.name = name;
  }

  read(keys: readonly Key[], maxBytes?: number): Promise<Entries> {
    const isSmall = maxBytes !== undefined && maxBytes <= UNANNOUNCED_BYTES;
    return this.#checker.callThrough<Entries, Shareable>(this.#caller(isSmall), this.name, (stub, check) =>
      stub.read(keys, check, maxBytes),
    );
  }

  list(range: Range, page: PageRequest): Promise<Page | Compacted | Future> {
    return this.#checker.call<Page | Compacted | Future>(this.name, (stub, check) => stub.list(range, page, check));
  }

  async *lookUp(prefix: string, perPage: number): AsyncGenerator<readonly IndexEntry[]> {
    let after: IndexEntry | undefined;
    do {
      const page = await this.#checker.call<Lookup>(this.name, (stub, check) =>
        stub.holders(prefix, perPage, check, after),
      );
      yield page.holders;
      after = page.holders[perPage - 1];
    } while (after);
  }

  async occupied(prefixes: readonly string[]): Promise<readonly boolean[]> {
    return (await this.#checker.call<Occupied>(this.name, (stub, check) => stub.occupied(prefixes, check))).occupied;
  }

  history(key: Key, request: HistoryRequest): Promise<History> {
    return this.#checker.call<History>(this.name, (stub, check) => stub.history(key, request, check));
  }

  watch(range: Range, after?: Revision, defers?: boolean): Watch {
    return new ResumingWatch(this.#checker, this.name, range, after, defers);
  }

  async commit(
    transaction: Omit<Transaction, "epoch">,
    epoch = this.#checker.configuration.revision,
  ): Promise<CommitResult> {
    const { address, recentWrites } = this.#connection;
    // A slow request may have encrypted under a secret from which a rotation has since moved everything else.
    const isEncrypting = transaction.writes.some(({ value }) => value && isEncrypted(value));
    const guards = isEncrypting ? [...(transaction.guards ?? []), TRUST_KEY] : transaction.guards;
    const callStore = this.#caller(this.#commitsSent === 0 && isPlain(transaction));
    let wasRepeated = false;
    const result = await this.#checker
      .callThrough<CommitResult, Shareable>(
        (...call) => callStore(...call).catch(asUncertain),
        this.name,
        (stub, check, isRepeat) => {
          wasRepeated = isRepeat;
          const sequence = ++this.#commitsSent;
          return stub.commit({ user: SERVER_USER, ...transaction, guards, epoch, isRepeat, sequence }, check);
        },
      )
      .catch((error) => {
        // A store that is gone by the time that it is asked again may have committed before.
        throw error instanceof TenantGone && wasRepeated
          ? new UncertainWrite("the tenant was restored or deleted")
          : error;
      });
    if (result.outcome === "committed")
      recentWrites.note(`${address.id} ${this.name}`, transaction.writes, result.revision);
    return result;
  }

  write(writes: readonly Write[], jobs?: readonly Job[]): Promise<CommitResult> {
    return this.commit({ id: crypto.randomUUID(), writes, jobs });
  }

  lastUpdated(key: Key): Entry | undefined {
    const { address, recentWrites } = this.#connection;
    return recentWrites.get(`${address.id} ${this.name}`, key);
  }

  call<T>(call: (stub: StoreStub) => Promise<T>): Promise<T> {
    return this.#connection.callStore(this.#connection.address, this.name, call);
  }

  #caller(mayShare: boolean): CallStore<Shareable> {
    return mayShare ? this.#connection.callTogether : this.#connection.callStore;
  }
}
