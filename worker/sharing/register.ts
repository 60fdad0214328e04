// `root` keeps the register of who has a binding to which export. It is there because it must outlast the deletion or
// restore of either side, and because a binding may come before its export. An entry grants nothing.

import { type ExportName, parseExportName, printExportName } from "../../apis/kcp/bindings.ts";
import { type Key, keyOf, resourcePrefix, splitKey } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { records } from "../../machinery/store/records.ts";
import type { Tenants } from "./parts.ts";
import { pageOfRecords, readRecord, replacement, writeRecords } from "./records.ts";

const BY_EXPORT = records("consumers");
const BY_CONSUMER = records("bindings");

export type Link = ExportName & { readonly consumer: string };
export type LinkPage = { readonly links: Link[]; readonly next?: Key };

export async function setRegistered(tenants: Tenants, link: Link, isWanted: boolean): Promise<void> {
  const root = (await tenants.openRoot()).store(MAIN);
  const name = printExportName(link);
  const first = await readRecord(root, keyOf(BY_EXPORT, name, link.consumer));
  if (first.revision > 0 === isWanted) return;
  const second = await readRecord(root, keyOf(BY_CONSUMER, link.consumer, name));
  const writes = [first, second].map((kept) => replacement(kept, isWanted || undefined));
  if (!(await writeRecords(root, writes))) await setRegistered(tenants, link, isWanted);
}

/** Without `name`, the consumers of all the provider's exports. */
export async function consumersOf(
  tenants: Tenants,
  { provider, name }: { provider: string; name?: string },
  after: Key | undefined,
  limit: number,
): Promise<LinkPage> {
  const root = (await tenants.openRoot()).store(MAIN);
  const start = `${resourcePrefix(BY_EXPORT)}${provider}.${name === undefined ? "" : `${name}/`}`;
  const { entries, next } = await pageOfRecords(root, resourcePrefix(BY_EXPORT), after || start, limit);
  const keys = entries.map(({ key }) => key).filter((key) => key.startsWith(start));
  const links = keys
    .map(splitKey)
    .map(({ namespace, name: consumer }) => ({ ...parseExportName(namespace), consumer }));
  return { links, next: keys.length === entries.length ? next : undefined };
}

export async function exportsBoundBy(tenants: Tenants, consumer: string): Promise<Link[]> {
  const { entries } = await pageOfRecords((await tenants.openRoot()).store(MAIN), keyOf(BY_CONSUMER, consumer, ""));
  return entries.map(({ key }) => ({ ...parseExportName(splitKey(key).name), consumer }));
}
