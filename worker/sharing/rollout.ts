// Brings a change of an export to its consumers, a page at a time.

import { hashOf } from "../../apis/kcp/hash.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import { type Key, keyOf } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { records, recordWrite } from "../../machinery/store/records.ts";
import type { Call } from "../contracts/call.ts";
import { visitLink } from "./links.ts";
import { offerIn } from "./offer.ts";
import { nameOf, type SharingParts } from "./parts.ts";
import { readRecord, replacement, writeRecords } from "./records.ts";
import { consumersOf, type Link } from "./register.ts";

const PROGRESS = records("rollouts");
/** Says that an export's copies have been complete. No snapshot has it, since none has the copies. */
const FILLED = records("filled");

export const CONSUMERS_PER_RUN = 24;
const AT_ONCE = 4;

/** Without `after`, every consumer has the offer with this hash. */
type Progress = { hash: string; after?: Key };

export function areCopiesComplete(provider: Configuration, exportName: string): boolean {
  return provider.get(FILLED, "", exportName) !== undefined;
}

export async function visitAll(parts: SharingParts, call: Call, links: readonly Link[]): Promise<void> {
  for (let start = 0; start < links.length; start += AT_ONCE)
    await Promise.all(links.slice(start, start + AT_ONCE).map((link) => visitLink(parts, call, link)));
}

async function setFilled({ cluster }: Call, exportName: string, isFilled: boolean): Promise<void> {
  const main = (await cluster.latest()).store(MAIN);
  const { key, revision } = await readRecord(main, keyOf(FILLED, "", exportName));
  if (revision > 0 === isFilled) return;
  await main.write([
    isFilled ? recordWrite(key, 0, true, false) : { key, expected: revision, configures: { revokes: true } },
  ]);
}

/** `call` is in the provider. Says whether every consumer has been reached. */
export async function rollOut(parts: SharingParts, call: Call, exportName: string): Promise<boolean> {
  const main = call.cluster.store(MAIN);
  let kept = await readRecord<Progress>(main, keyOf(PROGRESS, "", exportName));
  const offer = offerIn((await call.cluster.latest()).configuration, exportName);
  const hash = await hashOf(offer ?? null);
  if (!offer) await setFilled(call, exportName, false);
  if (kept.value?.hash !== hash) {
    // Recorded first: if the export changes back, the consumers that were reached must be reached again.
    const value = { hash, after: "" };
    const revision = await writeRecords(main, [replacement(kept, value)]);
    if (!revision) return false;
    kept = { ...kept, revision, value };
  }
  if (kept.value?.after === undefined) return true;

  const source = { provider: nameOf(call.cluster), name: exportName };
  const { links, next } = await consumersOf(parts.tenants, source, kept.value.after, CONSUMERS_PER_RUN);
  await visitAll(parts, call, links);
  if (offer && !next) await setFilled(call, exportName, true);
  const progress = offer || next ? { hash, after: next } : undefined;
  return (await writeRecords(main, [replacement(kept, progress)])) !== undefined && !next;
}
