import { expect, test } from "vitest";
import { check } from "../../faults/check.ts";
import { newCollection, newHistory } from "../../faults/history.ts";

const version = (name, revision, isPicked) => ({ name, uid: `uid-${name}`, revision, tag: `t/${revision}`, isPicked });
const [a2, b3, a4] = [version("a", 2, true), version("b", 3, true), version("a", 4, false)];
const during = (start, end = start + 1) => ({ start, end });
const write = (verb, result, span) => ({ ...span, verb, name: result.name, tag: result.tag, outcome: "done", result });
const read = (result, span) => ({ ...span, verb: "get", name: result.name, outcome: "done", result });
const receipt = (outcome, found, audited) => ({ verb: "create", outcome, found, audited });

/** Two creations, an update and a deletion, seen by a list and a watch, and one change of rights. */
function sound() {
  const gone = { ...b3, revision: 5, type: "DELETED" };
  const [addA, addB] = [a2, b3].map((one) => ({ ...one, type: "ADDED" }));
  const pages = [a2, b3].map((item) => ({ revision: 3, items: [item] }));
  const events = [addA, addB, { ...a2, revision: 4, type: "DELETED" }, { type: "BOOKMARK", revision: 4 }, gone];
  const collection = {
    ...newCollection("t", "leases", true),
    log: [addA, addB, { ...a4, type: "MODIFIED" }, gone],
    operations: [
      write("create", a2, during(10)),
      write("create", b3, during(20)),
      { ...write("update", a4, during(40, 45)), expected: 2 },
      { ...during(50), verb: "delete", name: "b", outcome: "done", result: { uid: b3.uid } },
    ],
    listings: [{ ...during(30), isSelective: false, pages }],
    sessions: [{ ...during(0, 99), after: 1, isSelective: true, events, ending: "left" }],
    survivors: [a4],
  };
  return structuredClone({ ...newHistory([collection]), grants: [{ ...during(10, 20), isAllowed: true }] });
}

function brokenBy(change) {
  const history = sound();
  change(history.collections[0], history);
  return [...new Set(check(history).map(({ promise }) => promise))];
}

test.each([
  ["as it is", () => {}],
  ["with old and new read during a write", (c) => c.operations.push(read(a2, during(41)), read(a4, during(43)))],
  ["with an unanswered write that took effect", (c) => Object.assign(c.operations[2], { outcome: "unknown" })],
  ["with one that did not", (c) => c.operations.push({ ...during(60), verb: "patch", tag: "t/9", outcome: "unknown" })],
  ["with a quota that is reached", (c) => (c.quota = 2)],
  ["with a write that is kept and audited", (_, h) => h.receipts.push(receipt("done", [1, 1], 1))],
  ["with a watch that stops early", (c) => c.sessions[0].events.pop()],
  ["with a refusal while rights are granted", (_, h) => h.probes.push({ ...during(15), isAllowed: false })],
])("a sound history passes %s", (_, change) => expect(brokenBy(change)).toEqual([]));

test.each([
  ["durable", "an acknowledged write is lost", (c) => c.operations.push(write("create", version("c", 6), during(60)))],
  ["durable", "an object is missing after a crash", (c) => c.survivors.pop()],
  ["durable", "an object goes back after a crash", (c) => c.survivors.fill(a2)],
  ["durable", "a restore takes an acknowledged object", (_, h) => h.receipts.push(receipt("done", [1, 0], 1))],
  ["durable", "a refused object exists", (_, h) => h.receipts.push(receipt("refused", [1, 1], 0))],
  ["durable", "one request makes two objects", (_, h) => h.receipts.push(receipt("unknown", [2, 2], 1))],
  ["audited", "a write has no event", (_, h) => h.receipts.push(receipt("done", [1, 1], 0))],
  ["audited", "a write has two", (_, h) => h.receipts.push(receipt("done", [1, 1], 2))],
  ["audited", "a refusal is recorded as a success", (_, h) => h.receipts.push(receipt("refused", [0, 0], 1))],
  ["admitted", "a quota is passed", (c) => (c.quota = 1)],
  ["admitted", "a denied write takes effect", (_, h) => h.denied.push(a4.tag)],
  ["linearizable", "a read is stale", (c) => c.operations.push(read(a2, during(46)))],
  ["linearizable", "reads go back", (c) => c.operations.push(read(a4, during(41)), read(a2, during(43)))],
  ["linearizable", "a read sees a write that has not begun", (c) => c.operations.push(read(a4, during(35)))],
  ["linearizable", "a list is stale", (c) => Object.assign(c.listings[0], during(60))],
  ["linearizable", "a conditional update replaces another revision", (c) => (c.operations[2].expected = 3)],
  ["linearizable", "a refused write takes effect", (c) => (c.operations[2].outcome = "conflict")],
  [
    "linearizable",
    "a conflict has no cause",
    (c) =>
      c.operations.push({ ...during(60), verb: "update", name: "a", tag: "t/9", expected: 4, outcome: "conflict" }),
  ],
  [
    "linearizable",
    "a write is applied twice",
    (c) => {
      Object.assign(c.operations[2], { verb: "patch", expected: undefined, outcome: "unknown" });
      c.log.push({ ...a4, revision: 6, type: "MODIFIED" });
      c.survivors.fill(c.log.at(-1));
    },
  ],
  ["whole watches", "an event is missing", (c) => c.sessions[0].events.splice(1, 1)],
  ["whole watches", "an event comes twice", ({ sessions: [{ events }] }) => events.unshift(events[0])],
  ["whole watches", "events are out of order", (c) => c.sessions[0].events.reverse()],
  [
    "whole watches",
    "a bookmark passes an event",
    (c) => c.sessions[0].events.splice(2, 1) && c.sessions[0].events.pop(),
  ],
  ["whole watches", "a watch expires without compaction", (c) => (c.sessions[0].ending = "expired")],
  ["whole watches", "a watch is cut though nothing died", (c) => (c.sessions[0].ending = "cut")],
  ["stable pages", "a page has another revision", (c) => (c.listings[0].pages[1].revision = 5)],
  ["stable pages", "a page shows a later deletion", (c) => c.listings[0].pages[1].items.pop()],
  ["no stale configuration", "a grant is late", (_, h) => h.probes.push({ ...during(21), isAllowed: false })],
  [
    "no stale configuration",
    "a revoked right still works",
    (_, h) => h.grants.push({ ...during(30), isAllowed: false }) && h.probes.push({ ...during(32), isAllowed: true }),
  ],
  ["isolated", "objects are another tenant's", (c) => (c.tenant = "u")],
  ["isolated", "another tenant's token works", (_, h) => h.trespasses.push(200)],
  ["idle is free", "a watch polls", (_, h) => (h.idleCalls = 1)],
])("%s fails when %s", (promise, _, change) => expect(brokenBy(change)).toEqual([promise]));
