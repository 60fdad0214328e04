import type { Issue } from "./errors.ts";
import type { Expr, Macro, Only } from "./syntax.ts";

type Form = readonly [macro: Macro, variables: number, filtered?: true];

/** By name and number of arguments. */
const FORMS: Readonly<Record<string, Form>> = {
  "all/2": ["all", 1],
  "all/3": ["all", 2],
  "exists/2": ["exists", 1],
  "exists/3": ["exists", 2],
  "exists_one/2": ["existsOne", 1],
  "exists_one/3": ["existsOne", 2],
  "existsOne/3": ["existsOne", 2],
  "filter/2": ["filter", 1],
  "map/2": ["transformList", 1],
  "map/3": ["transformList", 1, true],
  "transformList/3": ["transformList", 2],
  "transformList/4": ["transformList", 2, true],
  "transformMap/3": ["transformMap", 2],
  "transformMap/4": ["transformMap", 2, true],
  "transformMapEntry/3": ["transformMapEntry", 2],
  "transformMapEntry/4": ["transformMapEntry", 2, true],
  "optMap/2": ["optMap", 1],
  "optFlatMap/2": ["optFlatMap", 1],
};

/** `cel.bind(name, value, body)` is a loop over one value. */
export function expandBind(call: Expr, refuse: (issue: Issue) => never): Expr {
  if (call.kind !== "call" || call.name !== "bind" || !call.method) return call;
  const { offset } = call;
  const [receiver, variable, value, body, extra] = call.args;
  if (receiver?.kind !== "name" || receiver.name !== "cel" || !variable || !value || !body || extra) return call;
  if (variable.kind !== "name")
    return refuse({ offset: variable.offset, message: "cel.bind() variable names must be simple identifiers" });
  const range: Expr = { kind: "list", offset, entries: [{ value, optional: false }] };
  const operand: Expr = { kind: "loop", offset, macro: "transformList", range, variables: [variable.name], body };
  return { kind: "index", offset, operand, key: { kind: "literal", offset, value: 0n }, optional: false };
}

/** What a call means: a presence test, a loop, or just the call. */
export function expandMacro(call: Only<Expr, "call">, refuse: (issue: Issue) => never): Expr {
  const { name, method, offset } = call;
  const [first, ...rest] = call.args;
  if (!first) return call;
  if (name === "has" && !method && !rest.length) {
    if (first.kind === "select" && first.mode === "get") return { ...first, offset, mode: "has" };
    refuse({ offset: first.offset, message: "invalid argument to has() macro" });
  }
  const form = method && FORMS[`${name}/${rest.length}`];
  const body = rest.at(-1);
  if (!form || !body) return call;

  const [macro, count, filtered] = form;
  const variables = rest
    .slice(0, count)
    .map((arg) =>
      arg.kind === "name" ? arg.name : refuse({ offset: arg.offset, message: "argument must be a simple name" }),
    );
  if (variables[0] === variables[1]) refuse({ offset, message: `duplicate variable name: ${variables[0]}` });
  if (variables.includes("__result__"))
    refuse({ offset, message: "iteration variable overwrites accumulator variable" });
  return { kind: "loop", offset, macro, range: first, variables, filter: filtered && rest[count], body };
}
