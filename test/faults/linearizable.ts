// Answers carry revisions, so no order need be searched for: the log proposes one, and each operation must fit it.
import type { Change, Collection, Operation, Span, Version } from "./history.ts";
import { type Model, print } from "./model.ts";

/** A write's tag or, for a deletion, the UID that it removed. */
export function markOf({ type, uid, tag }: Change): string {
  return type === "DELETED" ? uid : tag;
}

export function markLeftBy({ verb, tag, result }: Operation): string | undefined {
  return verb === "delete" ? result?.uid : tag;
}

function* checkLog({ log, operations, isAlone }: Collection, model: Model): Generator<string> {
  const writes = Map.groupBy(
    operations.filter(({ verb }) => verb !== "get"),
    markLeftBy,
  );
  const isUnanswered = ({ verb, outcome }: Operation): boolean => verb === "delete" && outcome === "unknown";
  const unanswered = Map.groupBy(operations.filter(isUnanswered), ({ name }) => name);
  const seen = new Set<string>();
  for (const [i, change] of log.entries()) {
    const { name, type, revision } = change;
    const step = revision - (log[i - 1]?.revision ?? revision - 1);
    if (step < 1 || (isAlone && step > 1)) yield `revision ${revision} does not follow ${revision - step}`;
    if (seen.has(markOf(change))) yield `one write took a second revision: ${print([change])}`;
    seen.add(markOf(change));

    const [write, twin] = writes.get(markOf(change)) ?? (type === "DELETED" ? [unanswered.get(name)?.pop()] : []);
    const before = model.get(name, revision - 1);
    if (twin) yield `two deletions were told that they made ${print([change])}`;
    if (write?.outcome !== "done" && write?.outcome !== "unknown") yield `no accepted write made ${print([change])}`;
    else if (write.mayCreate && !before) continue;
    else if ((write.verb === "create") === (before !== undefined)) yield `${write.verb} met ${print([before])}`;
    else if (write.expected && write.expected !== before?.revision)
      yield `an update of revision ${write.expected} replaced ${print([before])}`;
  }
}

/** What an operation that wrote nothing must have found. */
function explains({ outcome, expected, result }: Operation, state: Version | undefined): boolean {
  if (outcome === "absent") return !state;
  if (outcome === "exists") return state !== undefined;
  if (outcome === "conflict") return state !== undefined && state.revision !== expected;
  return print([state]) === print([result]);
}

/** `place` gives the earliest revision at which it can take effect, given all that ended before it began. */
type Step = Span & { readonly shown: unknown; place(floor: number): number | undefined };

function stepsOf({ log, operations, listings }: Collection, model: Model): Step[] {
  const revisions = new Map<string | undefined, number>(log.map((change) => [markOf(change), change.revision]));
  const place = (operation: Operation, floor: number): number | undefined => {
    const { verb, name, outcome } = operation;
    const revision = revisions.get(markLeftBy(operation));
    if (revision) return revision > floor ? revision : undefined;
    // A write that is missing from the log is for durability to judge.
    if (outcome === "unknown" || outcome === "full" || (outcome === "done" && verb !== "get")) return floor;
    return model.earliest(name, floor, (state) => explains(operation, state));
  };
  return [
    ...operations.map((operation) => ({
      start: operation.start,
      end: operation.outcome === "unknown" ? Number.POSITIVE_INFINITY : operation.end,
      shown: operation,
      place: (floor: number) => place(operation, floor),
    })),
    ...listings.map(({ start, end, pages: [{ revision } = { revision: 0 }] }) => ({
      start,
      end,
      shown: `a list at ${revision}`,
      place: (floor: number) => (revision >= floor ? revision : undefined),
    })),
  ];
}

/** Placing each step as early as it can go leaves the most room for later ones, so one pass decides. */
function* checkRealTime(steps: readonly Step[]): Generator<string> {
  const moments = [
    ...steps.map((step) => ({ step, at: step.start, isStart: true })),
    ...steps.filter(({ end }) => Number.isFinite(end)).map((step) => ({ step, at: step.end, isStart: false })),
  ].sort((a, b) => a.at - b.at);
  const placed = new Map<Step, number>();
  let floor = 0;
  for (const { step, isStart } of moments) {
    const revision = isStart ? step.place(floor) : (placed.get(step) ?? 0);
    if (revision === undefined) yield `began after revision ${floor} showed: ${JSON.stringify(step.shown)}`;
    else if (isStart) placed.set(step, revision);
    else floor = Math.max(floor, revision);
  }
}

export function* linearizable(collection: Collection, model: Model): Generator<string> {
  yield* checkLog(collection, model);
  yield* checkRealTime(stepsOf(collection, model));
}
