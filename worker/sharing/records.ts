// Records that are no part of a configuration, and so are read and written without a configuration check.

import { type Json, parseJson, printJson } from "../../machinery/json.ts";
import type { Key } from "../../machinery/store/keys.ts";
import type { Entry, Revision, Write } from "../../machinery/store/rpc.ts";
import type { Store } from "../contracts/store.ts";
import { TenantGone } from "../storage/errors.ts";

/** A record that does not exist has revision 0. */
export type Kept<T> = { readonly key: Key; readonly revision: Revision; readonly value?: T };

export async function readRecord<T>(store: Store, key: Key): Promise<Kept<T>> {
  const result = await store.call((stub) => stub.read([key], "confirmed"));
  if (result.outcome !== "read") throw new TenantGone();
  const [entry] = result.entries;
  return { key, revision: entry?.revision ?? 0, value: entry && parseJson<T>(entry.body) };
}

export async function pageOfRecords(
  store: Store,
  prefix: string,
  after?: Key,
  limit?: number,
): Promise<{ entries: readonly Entry[]; next?: Key }> {
  const page = await store.call((stub) => stub.list({ prefix }, { after, limit }, "confirmed"));
  if (page.outcome !== "page") throw new TenantGone();
  return page;
}

/** Without a value, it deletes the record. */
export function replacement({ key, revision }: Kept<unknown>, value?: Json): Write {
  const body = value === undefined ? undefined : printJson(value);
  return {
    key,
    expected: revision,
    value: body === undefined ? undefined : { form: "record", body, bytes: body.length },
  };
}

/** Gives the revision of the last write; nothing, if another writer came first. */
export async function writeRecords(store: Store, writes: readonly Write[]): Promise<Revision | undefined> {
  const result = await store.call((stub) => stub.commit({ id: crypto.randomUUID(), writes, epoch: 0 }, "confirmed"));
  if (result.outcome === "gone") throw new TenantGone();
  return result.outcome === "committed" ? result.revision : undefined;
}
