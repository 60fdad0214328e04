// What main.ts runs in its namespaces.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { check } from "../../faults/check.ts";
import { Random } from "../../support/random.ts";
import { startCluster } from "../support/cluster.ts";
import { startRelay } from "../support/relay.ts";
import { startSeaweed } from "../support/seaweed.ts";
import { Member } from "./nemesis.ts";
import { buildNetwork, HUB } from "./network.ts";
import { record } from "./record.ts";

const WORKERD_LEASE_SECONDS = 20;
const MAX_SHOWN = 5;

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    operations: { type: "string", default: "3000" },
    faults: { type: "string", default: "5" },
    lease: { type: "string", default: "5" },
  },
});
const [seed, operations, faults, lease] = [values.seed, values.operations, values.faults, values.lease].map(Number);
const divisor = WORKERD_LEASE_SECONDS / lease;
if (![seed, operations, faults, divisor].every(Number.isSafeInteger))
  throw new Error(`every option takes a whole number, and --lease one that divides ${WORKERD_LEASE_SECONDS}`);

setTimeout(
  () => {
    throw new Error("the run has hung");
  },
  180_000 + operations * 30 + faults * 60_000,
).unref();

// As the first process of its namespace, it would ignore both.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const dir = mkdtempSync(join(tmpdir(), "edgeplane-cluster-faults-"));
const hosts = await buildNetwork(3);
const seaweed = await startSeaweed(join(dir, "bucket"));
const relay = await startRelay([Number(new URL(seaweed.env.AWS_ENDPOINT_URL).port)], HUB.bucket);
const { instances } = await startCluster(
  dir,
  {
    ...seaweed.env,
    AWS_ENDPOINT_URL: `http://${HUB.bucket}:${relay.port}`,
    EDGEPLANE_UNSAFE_TIME_DIVISOR: String(divisor),
  },
  hosts.map(({ prefix, addressIn }) => ({
    prefix,
    host: addressIn("clients"),
    clusterAddress: `${addressIn("peers")}:7000`,
  })),
);
const members = instances.map((instance, at) => new Member(instance, hosts[at]));
const history = await record(members, { operations, faults, leaseMs: lease * 1000 }, new Random(seed));

const outcomes = Map.groupBy(
  history.collections.flatMap((one) => one.operations),
  ({ outcome }) => outcome,
);
console.log({
  ...{ seed, faults, lease, seconds: Math.round(performance.now() / 1000) },
  operations: Object.fromEntries([...outcomes].map(([outcome, { length }]) => [outcome, length])),
  changes: history.collections.reduce((sum, { log }) => sum + log.length, 0),
  auditedWrites: history.receipts.length,
  roleChanges: history.grants.length,
  leasesLost: members.reduce((sum, { fenced }) => sum + fenced, 0),
});

const violations = check(history);
for (const [promise, broken] of Map.groupBy(violations, ({ promise }) => promise)) {
  console.error(`${promise}: broken ${broken.length} times`);
  for (const { detail } of broken.slice(0, MAX_SHOWN)) console.error(`  ${detail}`);
}
await Promise.all([...instances.map((instance) => instance.stop("SIGKILL")), seaweed.stop()]);
if (violations.length) {
  writeFileSync(join(dir, "history.json"), JSON.stringify(history));
  for (const [at, { output }] of instances.entries()) writeFileSync(join(dir, `instance-${at}.log`), output);
  console.error(`The history, the logs and the bucket are in ${dir}`);
} else {
  rmSync(dir, { recursive: true });
  console.log("Every promise held.");
}
process.exit(violations.length ? 1 : 0);
