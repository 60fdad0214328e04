// One check for each promise. Each yields what breaks it.
import { type Collection, type History, overlap, type Session } from "./history.ts";
import { linearizable, markLeftBy, markOf } from "./linearizable.ts";
import { Model, print } from "./model.ts";

export type Violation = { readonly promise: string; readonly detail: string };
type Check = (history: History) => Iterable<string>;

function ofEach(check: (collection: Collection, model: Model, history: History) => Iterable<string>): Check {
  return (history) =>
    history.collections.flatMap((one) =>
      [...check(one, new Model(one.log), history)].map((detail) => `${one.tenant} ${one.store}: ${detail}`),
    );
}

function* durable({ log, operations, survivors }: Collection, model: Model): Generator<string> {
  const revisions = new Map<string | undefined, number>(log.map((change) => [markOf(change), change.revision]));
  for (const operation of operations.filter(({ verb, outcome }) => verb !== "get" && outcome === "done")) {
    const revision = revisions.get(markLeftBy(operation));
    if (!revision || revision !== (operation.result?.revision ?? revision)) yield `lost ${JSON.stringify(operation)}`;
  }
  const expected = print(model.list(Number.POSITIVE_INFINITY, false));
  if (print(survivors) !== expected) yield `the end has ${print(survivors)}, not ${expected}`;
}

function faultOf(
  session: Session,
  { compactions }: Collection,
  model: Model,
  { kills, redefinitions }: History,
): string | undefined {
  const { after, isSelective, events, ending, end } = session;
  const expected = model.watch(after, isSelective);
  let due = expected.next().value;
  let cursor = after;
  for (const event of events) {
    if (event.revision < cursor) return `went back from ${cursor} to ${event.revision}`;
    cursor = event.revision;
    if (event.type === "BOOKMARK") {
      if (due && due.revision <= cursor) return `a bookmark at ${cursor} passed over ${print([due])}`;
    } else if (event.type === due?.type && print([event]) === print([due])) due = expected.next().value;
    else return `got ${event.type} ${print([event])}, not ${due?.type} ${print([due])}`;
  }
  if (ending === "expired" && !compactions.some(({ start, revision }) => start < end && revision > cursor))
    return `expired at ${cursor}, which was not compacted`;
  return ending === "cut" && ![...kills, ...redefinitions].some((one) => overlap(one, session))
    ? "was cut, though nothing died"
    : undefined;
}

function wholeWatches(collection: Collection, model: Model, history: History): string[] {
  return collection.sessions.flatMap((session) => {
    const fault = faultOf(session, collection, model, history);
    return fault ? [`a watch after ${session.after} ${fault}`] : [];
  });
}

function* stablePages({ listings }: Collection, model: Model): Generator<string> {
  for (const { pages, isSelective } of listings) {
    const revision = pages[0]?.revision ?? 0;
    const [listed, expected] = [print(pages.flatMap(({ items }) => items)), print(model.list(revision, isSelective))];
    if (pages.some((page) => page.revision !== revision)) yield `a list at ${revision} has a page of another revision`;
    if (listed !== expected) yield `a list at ${revision} has ${listed}, not ${expected}`;
  }
}

function* noStaleConfiguration({ grants, probes }: History): Generator<string> {
  for (const probe of probes) {
    const settled = grants.findLast(({ end }) => end < probe.start)?.isAllowed ?? false;
    const mayBe = (grant: (typeof grants)[number]): boolean =>
      grant.isAllowed === probe.isAllowed && overlap(grant, probe);
    if (probe.isAllowed !== settled && !grants.some(mayBe)) yield `judged by old rights: ${JSON.stringify(probe)}`;
  }
}

function* isolated({ collections, trespasses }: History): Generator<string> {
  for (const { tenant, log, operations, listings, sessions } of collections) {
    const seen = [
      ...log,
      ...operations.map(({ result }) => result),
      ...listings.flatMap(({ pages }) => pages.flatMap(({ items }) => items)),
      ...sessions.flatMap(({ events }) => events.filter((event) => event.type !== "BOOKMARK")),
    ];
    const foreign = seen.find((version) => version?.tag?.startsWith(`${tenant}/`) === false);
    if (foreign) yield `${tenant} saw ${print([foreign])}`;
  }
  for (const status of trespasses) if (status !== 401) yield `another tenant's token got ${status}`;
}

function* keptOrRefused({ receipts }: History): Generator<string> {
  for (const receipt of receipts) {
    const { verb, outcome, found } = receipt;
    const expected = Number((outcome === "done") === (verb === "create"));
    if (found.some((count) => (outcome === "unknown" ? count > 1 : count !== expected))) yield JSON.stringify(receipt);
  }
}

function* audited({ receipts }: History): Generator<string> {
  for (const receipt of receipts) {
    const { outcome, audited = 0 } = receipt;
    if (outcome === "unknown" ? audited > 1 : audited !== Number(outcome === "done")) yield JSON.stringify(receipt);
  }
}

function* admitted(
  { log, quota = Number.POSITIVE_INFINITY }: Collection,
  _model: Model,
  { denied }: History,
): Generator<string> {
  const isDenied = new Set(denied);
  let count = 0;
  for (const change of log) {
    count += Number(change.type === "ADDED") - Number(change.type === "DELETED");
    if (count > quota) yield `${print([change])} makes ${count} objects, and the quota is ${quota}`;
    if (isDenied.has(change.tag)) yield `the webhook denied ${print([change])}`;
  }
}

const CHECKS: Readonly<Record<string, Check>> = {
  durable: (history) => [...ofEach(durable)(history), ...keptOrRefused(history)],
  audited,
  admitted: ofEach(admitted),
  linearizable: ofEach(linearizable),
  "whole watches": ofEach(wholeWatches),
  "stable pages": ofEach(stablePages),
  "no stale configuration": noStaleConfiguration,
  isolated,
  "idle is free": ({ idleCalls }) => (idleCalls ? [`idle stores were called ${idleCalls} times`] : []),
  "no surprises": ({ surprises }) => surprises,
};

export function check(history: History): Violation[] {
  return Object.entries(CHECKS).flatMap(([promise, run]) => [...run(history)].map((detail) => ({ promise, detail })));
}
