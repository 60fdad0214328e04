// The accounts of all tenants, as records in a store of `root` that holds nothing else.

import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { type Key, keyOf, splitKey } from "../../machinery/store/keys.ts";
import { records } from "../../machinery/store/records.ts";
import type { Entry, Write } from "../../machinery/store/rpc.ts";
import type { Store } from "../contracts/store.ts";
import type { Clusters } from "../storage/cluster.ts";
import { type Account, lastMark, type Mark, monthOf, monthsBetween } from "./account.ts";

/** What happened to one tenant's account. `change` may run more than once. */
export type Posting = { readonly uid: string; readonly name: string; change(account: Account): Account };
export type Accounts = { readonly accounts: readonly (Account & { readonly uid: string })[]; readonly next?: string };

const USAGE_STORE = "usage";
const ACCOUNTS = records("accounts");
/** The marks of past months, so that the record which changes all the time stays small. */
const MONTHS = records("months");
const POSTINGS_PER_COMMIT = 100;
const MAX_ATTEMPTS = 20;

function recordOf(key: Key, expected: number, value: object): Write {
  const body = JSON.stringify(value);
  return { key, expected, value: { form: "record", body, bytes: body.length } };
}

function writesOf({ uid, name, change }: Posting, stored: Entry | undefined): Write[] {
  const before: Account = stored ? JSON.parse(stored.body) : { name, sources: [], marks: [] };
  const after = change(before);
  if (after === before) return [];
  const ended = stored ? monthsBetween(lastMark(before).time, lastMark(after).time).slice(0, -1) : [];
  return [
    recordOf(keyOf(ACCOUNTS, "", uid), stored?.revision ?? 0, after),
    ...ended.map((month, index) => recordOf(keyOf(MONTHS, month, uid), 0, before.marks.slice(index ? -1 : 0))),
  ];
}

export class AccountStore {
  readonly #clusters: Clusters;

  constructor(clusters: Clusters) {
    this.#clusters = clusters;
  }

  async post(all: readonly Posting[]): Promise<void> {
    // A commit writes a key once.
    const postings = [...Map.groupBy(all, ({ uid }) => uid)].map(
      ([uid, same]): Posting => ({
        uid,
        name: same[0]?.name ?? "",
        change: (account) => same.reduce((sum, { change }) => change(sum), account),
      }),
    );
    if (postings.length === 0) return;
    const store = await this.#open();
    for (let start = 0; start < postings.length; start += POSTINGS_PER_COMMIT)
      await this.#commit(store, postings.slice(start, start + POSTINGS_PER_COMMIT));
  }

  /** A page of accounts, each with all its marks of the `months`. */
  async read(months: readonly string[], limit: number, after: string | undefined, name?: string): Promise<Accounts> {
    const store = await this.#open();
    const prefix = keyOf(ACCOUNTS, "", "");
    const page = await store.list({ prefix }, { limit, after: after && prefix + after });
    if (page.outcome !== "page") throw new Error(`cannot list the accounts: ${page.outcome}`);
    const accounts = page.entries
      .map(({ key, body }) => ({ ...(JSON.parse(body) as Account), uid: splitKey(key).name }))
      .filter((account) => name === undefined || account.name === name);
    const keysOf = (account: Accounts["accounts"][number]): Key[] =>
      months
        .filter((month) => month < monthOf(lastMark(account).time))
        .map((month) => keyOf(MONTHS, month, account.uid));
    const keys = accounts.flatMap(keysOf);
    const past = keys.length ? (await store.read(keys)).entries.flatMap((entry) => entry ?? []) : [];
    const byUid = Map.groupBy(past, ({ key }) => splitKey(key).name);
    const marksOf = (uid: string): Mark[] => (byUid.get(uid) ?? []).flatMap(({ body }) => JSON.parse(body));
    return {
      accounts: accounts.map((account) => ({ ...account, marks: [...marksOf(account.uid), ...account.marks] })),
      next: page.next?.slice(prefix.length),
    };
  }

  async #open(): Promise<Store> {
    return (await this.#clusters.openLatest({ id: ROOT_TENANT })).store(USAGE_STORE);
  }

  async #commit(store: Store, postings: readonly Posting[]): Promise<void> {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const { entries } = await store.read(postings.map(({ uid }) => keyOf(ACCOUNTS, "", uid)));
      const writes = postings.flatMap((posting, index) => writesOf(posting, entries[index]));
      if (writes.length === 0 || (await store.write(writes)).outcome === "committed") return;
    }
    throw new Error("the accounts keep changing");
  }
}
