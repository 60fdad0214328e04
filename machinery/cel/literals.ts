import type { Budget } from "./budget.ts";
import { CostError, EvaluationError, type Issue } from "./errors.ts";
import { formatComplaint } from "./library/printf.ts";
import { patternOf } from "./library/regex.ts";
import { parseDuration, parseTimestamp } from "./library/time.ts";
import { type Checked, children, type Only } from "./syntax.ts";
import { describeType, type Type } from "./types.ts";

function sameType(a: Type, b: Type | undefined): boolean {
  if (a.field || a.name !== b?.name) return a === b;
  return a.params.every((param, i) => sameType(param, b.params[i]));
}

function* mixed(items: readonly (readonly [Checked, Type])[]): Generator<Issue> {
  const wanted = items[0]?.[1];
  const odd = items.find(([, type]) => !sameType(type, wanted));
  if (wanted && odd)
    yield {
      offset: odd[0].offset,
      message: `expected type '${describeType(wanted)}' but found '${describeType(odd[1])}'`,
    };
}

function* badArguments({ name, args: [first, second] }: Only<Checked, "call">, budget: Budget): Generator<Issue> {
  const argument = /^(?:matches|find|findAll)$/.test(name) ? second : first;
  if (argument?.kind !== "literal" || typeof argument.value !== "string") return;
  try {
    if (argument === second) patternOf(argument.value, budget);
    else if (name === "duration") parseDuration(argument.value);
    else if (name === "timestamp") parseTimestamp(argument.value);
    else if (name === "format" && second?.kind === "list") {
      const message = formatComplaint(
        argument.value,
        second.entries.map(({ value }) => value.type),
      );
      if (message) yield { offset: second.offset, message };
    }
  } catch (error) {
    if (!(error instanceof EvaluationError) || error instanceof CostError) throw error;
    if (name.startsWith("find")) throw error;
    yield { offset: argument.offset, message: `invalid ${name} argument` };
  }
}

/** What Kubernetes asks of literals: one type to a list or map, and patterns, times and formats that parse. */
export function* literalIssues(node: Checked, budget: Budget, mayMix = false): Generator<Issue> {
  if (node.kind === "call") yield* badArguments(node, budget);
  if ((node.kind === "list" || node.kind === "map") && !node.typeName && !mayMix) {
    yield* mixed(node.entries.flatMap(({ key }) => (key ? [[key, key.type] as const] : [])));
    yield* mixed(node.entries.map(({ value, optional }) => [value, (optional && value.type.params[0]) || value.type]));
  }
  const formats = node.kind === "call" && node.name === "format";
  for (const child of children(node)) yield* literalIssues(child, budget, mayMix || formats);
}
