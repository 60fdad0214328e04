import { Budget } from "./budget.ts";
import { planCall } from "./calls.ts";
import { type EvaluationError, fail, noOverload } from "./errors.ts";
import { planLoop } from "./loops.ts";
import { attempt, type Step, truth } from "./steps.ts";
import { type Checked, children, type Only } from "./syntax.ts";
import { BuiltMap, isList, Mapping, numeric, OPTIONAL, typeName, type Value, whole } from "./values.ts";

/** The names of the loop variables in reach. Each one's position is its slot. */
type Scope = readonly string[];

const CONVERSION = /^(?:bool|bytes|double|duration|dyn|int|string|timestamp|type|uint)$/;

export function weight(node: Checked): number {
  return children(node).reduce((sum, child) => sum + weight(child), node.kind === "call" ? 4 : 1);
}

function isConstant(node: Checked): boolean {
  const folds = node.kind === "list" || node.kind === "map" || (node.kind === "call" && CONVERSION.test(node.name));
  return node.kind === "literal" || (folds && children(node).every(isConstant));
}

function lookUp(holder: Value, key: Value): Value | undefined {
  if (holder instanceof Mapping) return holder.get(key);
  if (!isList(holder)) return undefined;
  return holder[Number(whole(key) ?? fail(`unsupported index type '${typeName(key)}' in list`))];
}

/** Reads a field or an item. Once an optional is met, absence is an empty optional and no longer an error. */
function planAccess(operand: Step, key: Step, mode: "get" | "has" | "optional"): Step {
  return (frame) => {
    const outer = operand(frame);
    const chained = OPTIONAL.has(outer);
    const holder = chained ? outer.value : outer;
    if (holder === undefined) return mode === "has" ? false : outer;
    const name = key(frame);
    if (mode === "has") return holder instanceof Mapping && holder.has(name);
    frame.budget.cost++;
    const value = lookUp(holder, name);
    if (chained || mode === "optional") return OPTIONAL.of(value);
    if (value !== undefined) return value;
    const shown = numeric(name) ?? (typeof name === "object" ? typeName(name) : name);
    return fail(isList(holder) ? `index out of bounds: ${shown}` : `no such key: ${shown}`);
  };
}

function planLogic(operands: readonly Step[], decisive: boolean): Step {
  return (frame) => {
    let error: EvaluationError | undefined;
    for (const operand of operands) {
      const result = attempt(operand, frame);
      if (result === decisive) return decisive;
      if (typeof result !== "boolean") error ??= result;
    }
    if (error) throw error;
    return !decisive;
  };
}

function planCollection(node: Only<Checked, "list" | "map">, scope: Scope): Step {
  const entries = node.entries.map(({ key, value, optional }) => ({
    key: key && plan(key, scope),
    value: plan(value, scope),
    optional,
  }));
  const cost = node.kind === "list" ? 10 : 30;
  return (frame) => {
    frame.budget.spend(cost, 4 * entries.length);
    const built = node.kind === "list" ? ([] as Value[]) : new BuiltMap([], node.typeName);
    for (const entry of entries) {
      const key = entry.key?.(frame) ?? null;
      let value: Value | undefined = entry.value(frame);
      if (entry.optional) value = OPTIONAL.has(value) ? value.value : noOverload();
      if (value === undefined) continue;
      if (built instanceof BuiltMap) built.set(key, value);
      else built.push(value);
    }
    return built;
  };
}

function planName(name: string, scope: Scope): Step {
  const slot = scope.lastIndexOf(name);
  return (frame) => {
    frame.budget.cost++;
    const value = slot < 0 ? frame.bindings[name] : frame.slots[slot];
    return value === undefined ? fail(`no such attribute(s): ${name}`) : value;
  };
}

function planNode(node: Checked, scope: Scope): Step {
  switch (node.kind) {
    case "literal": {
      const { value } = node;
      return () => value;
    }
    case "name":
      return planName(node.name, scope);
    case "select": {
      const { field } = node;
      return planAccess(plan(node.operand, scope), () => field, node.mode);
    }
    case "index":
      if (node.key.kind === "literal" && node.key.value === null) fail("invalid qualifier type: null");
      return planAccess(plan(node.operand, scope), plan(node.key, scope), node.optional ? "optional" : "get");
    case "logic":
      return planLogic(planAll(node.operands, scope), node.operator === "||");
    case "choice": {
      const [condition, yes, no] = [plan(node.condition, scope), plan(node.yes, scope), plan(node.no, scope)];
      return (frame) => (truth(condition(frame)) ? yes(frame) : no(frame));
    }
    case "call":
      return planCall(node.name, node.overloads ?? [], planAll(node.args, scope));
    case "loop": {
      const inner = [...scope, ...node.variables];
      return planLoop({
        macro: node.macro,
        range: plan(node.range, scope),
        filter: node.filter && plan(node.filter, inner),
        body: plan(node.body, inner),
        slot: scope.length,
        paired: node.variables.length === 2,
        weight: weight(node.body) + (node.filter ? weight(node.filter) : 0),
      });
    }
    default:
      return planCollection(node, scope);
  }
}

function planAll(nodes: readonly Checked[], scope: Scope): Step[] {
  return nodes.map((node) => plan(node, scope));
}

/** Turns a checked tree into closures. Constants are computed now, and throw an `EvaluationError` if they fail. */
export function plan(node: Checked, scope: Scope = []): Step {
  const step = planNode(node, scope);
  if (node.kind === "literal" || !isConstant(node)) return step;
  const value = step({ bindings: {}, slots: [], budget: new Budget() });
  return () => value;
}
