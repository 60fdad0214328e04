// A store's tables against a map, through compactions, failed transactions and restarts.
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { Database } from "../../../durable-objects/database.ts";
import { readHistory } from "../../../durable-objects/history.ts";
import { Random } from "../../support/random.ts";

const THINGS = "example.com/things/";
const PICKED = [{ key: "picked", operator: "In", values: ["yes"] }];

function storage() {
  const db = new DatabaseSync(":memory:");
  const meter = { rows: 0, failsAt: "" };
  const changes = () => db.prepare("SELECT total_changes() AS n").get().n;
  function exec(query, ...values) {
    if (meter.failsAt && query.startsWith(meter.failsAt)) throw new Error("SQLITE_FULL");
    const before = changes();
    const bindings = /\?1/.test(query) ? [Object.fromEntries(values.map((one, i) => [`?${i + 1}`, one]))] : values;
    const rows = query.includes(";") ? (db.exec(query) ?? []) : db.prepare(query).all(...bindings);
    const rowsWritten = changes() - before;
    meter.rows += rowsWritten;
    return Object.assign(rows, { rowsWritten, toArray: () => [...rows], one: () => rows[0] });
  }
  function transactionSync(act) {
    db.exec("BEGIN");
    try {
      return act();
    } catch (error) {
      db.exec("ROLLBACK");
      throw error;
    } finally {
      if (db.isTransaction) db.exec("COMMIT");
    }
  }
  return { meter, open: () => new Database({ sql: { exec }, kv: new Map(), transactionSync }, () => 0) };
}

function write(key, expected, body, picked = "no") {
  const value = body && { form: "v1", body, bytes: body.length, identity: "uid", attributes: { labels: { picked } } };
  return { key, expected, value };
}

function listed(database, range, revision, limit) {
  const entries = [];
  for (let after = ""; after !== undefined; ) {
    const page = database.objects.page(range, { after, limit }, revision);
    entries.push(...page.entries.map(({ key, revision: at, body }) => `${key}@${at}=${body}`));
    after = page.next;
  }
  return entries;
}

test.each([1, 2, 3])("reads, lists and history agree with a model, and no row is left behind: seed %d", (seed) => {
  const random = new Random(seed);
  const { meter, open } = storage();
  let database = open();
  const states = new Map([[1, new Map()]]);
  const now = () => states.get(database.log.head.revision);
  const shown = (state, isSelective) =>
    [...state]
      .filter(([, { picked }]) => !isSelective || picked === "yes")
      .map(([key, { revision, body }]) => `${key}@${revision}=${body}`)
      .sort();

  for (let step = 0; step < 3000; step++) {
    // Some objects are left alone for longer than the table may be behind.
    const key = `${THINGS}/${"abcdefghijkl"[random.below(step < 300 ? 12 : 8)]}`;
    const { revision: expected = 0, picked: was = "no" } = now().get(key) ?? {};
    const body = expected && random.oneIn(8) ? undefined : String(step).repeat(1 + random.below(3));
    const picked = random.oneIn(6) ? random.pick(["yes", "no"]) : was;
    const transaction = { id: `${step}`, epoch: 0, writes: [write(key, expected, body, picked)] };
    if (random.oneIn(20)) {
      meter.failsAt = "INSERT INTO jobs";
      expect(() => database.commit({ ...transaction, jobs: [{ kind: "a", key: "" }] }, 0)).toThrow("FULL");
      meter.failsAt = "";
    }
    const next = new Map(now());
    const { revision } = database.commit(transaction, 0);
    if (body) next.set(key, { revision, body, picked });
    else next.delete(key);
    states.set(revision, next);

    if (random.oneIn(40)) database = open();
    const { compacted, swept } = database.log;
    const upTo = (from, to) => from + random.below(to - from + 1);
    if ((step < 200 || step > 1500) && random.oneIn(30)) {
      const boundary = upTo(compacted, revision);
      database.compact(boundary, upTo(swept, boundary));
    }
    if (!random.oneIn(5)) continue;
    const [at, isSelective] = [random.oneIn(2) ? revision : upTo(database.log.compacted, revision), random.oneIn(2)];
    const range = { prefix: THINGS, labels: isSelective ? PICKED : undefined };
    expect(listed(database, range, at, 1 + random.below(5))).toEqual(shown(states.get(at), isSelective));
    expect(database.objects.get(key)?.body).toBe(body);
    expect(database.log.head.bytes).toBe([...next.values()].reduce((sum, one) => sum + one.body.length, 0));
    const { changes } = readHistory(database.sql, database, key, { limit: 20 });
    expect(changes.filter((change) => change.revision <= database.log.compacted).length).toBeLessThan(2);
  }

  database.commit({ id: "last", epoch: 0, writes: [write(`${THINGS}/last`, 0, "last")] }, 0);
  database.compact(database.log.head.revision);
  const revisionsIn = (table) => database.sql.exec(`SELECT revision FROM ${table} ORDER BY 1`).toArray();
  expect(revisionsIn("log")).toEqual(revisionsIn("objects"));
});

test("an object that keeps changing costs one row for each change", () => {
  const { meter, open } = storage();
  const database = open();
  let revision = 0;
  function renew(times) {
    for (let i = 0; i < times; i++)
      ({ revision } = database.commit({ id: "", epoch: 0, writes: [write(`${THINGS}/a`, revision, "a")] }, 0));
  }
  renew(200);
  database.compact(revision - 50, 1);
  const before = meter.rows;
  renew(100);
  const inLog = database.sql.exec("SELECT count(*) AS n FROM log").one().n;
  expect([meter.rows - before, inLog]).toEqual([100, 200]);
});
