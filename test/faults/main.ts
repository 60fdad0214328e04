// npm run test:faults -- [--seed N] [--operations N] [--faults N]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Random } from "../support/random.ts";
import { check } from "./check.ts";
import { FaultyServer } from "./faulty-server.ts";
import type { Collection, History } from "./history.ts";
import { record } from "./record.ts";

const MAX_SHOWN = 5;
/** A run that takes this long for each operation has hung. */
const MAX_MS_PER_OPERATION = 30;

function summaryOf({ collections, grants, probes, kills, receipts, denied, achieved }: History): object {
  const all = <T>(part: (collection: Collection) => T[]): T[] => collections.flatMap(part);
  const tally = (words: string[]): object =>
    Object.fromEntries([...Map.groupBy(words, String)].map(([word, { length }]) => [word, length]));
  const sessions = all(({ sessions }) => sessions);
  return {
    operations: tally(all(({ operations }) => operations).map(({ outcome }) => outcome)),
    changes: all(({ log }) => log).length,
    lists: all(({ listings }) => listings).length,
    watches: tally(sessions.map(({ ending }) => ending)),
    events: sessions.reduce((sum, { events }) => sum + events.length, 0),
    roleChanges: grants.length,
    probes: probes.length,
    receipts: tally(receipts.map(({ outcome }) => outcome)),
    denied: new Set(denied).size,
    ...achieved,
    kills: kills.length,
    compactions: all(({ compactions }) => compactions).length,
  };
}

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    operations: { type: "string", default: "15000" },
    faults: { type: "string", default: "60" },
  },
});
const [seed = 0, operations = 0, faults = 0] = [values.seed, values.operations, values.faults].map(Number);
if (![seed, operations, faults].every(Number.isSafeInteger)) throw new Error("every option takes a whole number");

setTimeout(
  () => {
    throw new Error("the run has hung");
  },
  120_000 + operations * MAX_MS_PER_OPERATION + faults * 1000,
).unref();

const dataDir = mkdtempSync(join(tmpdir(), "edgeplane-faults-"));
const server = await FaultyServer.start(dataDir, { allowPrivateAddresses: true });
const history = await record(server, { operations, faults }, new Random(seed)).finally(() => server.stop());
console.log({ seed, faults, seconds: Math.round(performance.now() / 1000), ...summaryOf(history) });

const violations = check(history);
for (const [promise, broken] of Map.groupBy(violations, ({ promise }) => promise)) {
  console.error(`${promise}: broken ${broken.length} times`);
  for (const { detail } of broken.slice(0, MAX_SHOWN)) console.error(`  ${detail}`);
}
if (violations.length) {
  writeFileSync(join(dataDir, "history.json"), JSON.stringify(history));
  console.error(`The history and the stores are in ${dataDir}`);
  process.exitCode = 1;
} else {
  rmSync(dataDir, { recursive: true });
  console.log("Every promise held.");
}
