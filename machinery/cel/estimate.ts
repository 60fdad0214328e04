import { LOOP_COSTS } from "./loops.ts";
import { type Bounds, type Overload, times } from "./overloads.ts";
import type { Checked, Only } from "./syntax.ts";
import { DYN, type Type } from "./types.ts";
import { codePoints, costSize, TYPE } from "./values.ts";

/** The greatest size of what lies at a path: a variable, then field names, `@items`, `@keys` and `@values`. */
export type SizeAt = (path: readonly string[]) => number | undefined;

/** What is known of a value before any run. */
interface Extent {
  readonly path?: readonly string[];
  readonly size?: number;
  readonly least?: number;
  /** The greatest sizes of the keys and items of a list or map that the expression builds. */
  readonly keySize?: number;
  readonly itemSize?: number;
}

type Estimate = Extent & { readonly cost: number };
type Scope = ReadonlyMap<string, Extent>;

/** Kubernetes counts in 64 bits, and an unknown size is the most that they hold. */
const UNKNOWN = 2 ** 64;
const SCALAR = /^(?:bool|int|uint|double|google\.protobuf\.\w+)$/;

function isScalar({ name, params }: Type): boolean {
  return name === "optional_type" ? params.every(isScalar) : SCALAR.test(name);
}

function total(estimates: readonly (Estimate | undefined)[]): number {
  return estimates.reduce((sum, estimate) => sum + (estimate?.cost ?? 0), 0);
}

function greatest(sizes: readonly (number | undefined)[]): number | undefined {
  return sizes.reduce((a, b) => (a === undefined || b === undefined ? (a ?? b) : Math.max(a, b)), undefined);
}

function entrySizes(extents: readonly Extent[]): Extent {
  return {
    keySize: greatest(extents.map(({ keySize }) => keySize)),
    itemSize: greatest(extents.map(({ itemSize }) => itemSize)),
  };
}

function below({ path = [] }: Extent, step: string): string[] {
  return [...path, step];
}

function price({ cost, size, estimate }: Overload, args: readonly Bounds[]): { cost: number; size?: number } {
  const sizes = args.map((arg) => arg.size);
  return estimate?.(...args) ?? { cost: cost?.(...sizes) ?? 1, size: size?.(...sizes) };
}

class Estimator {
  readonly #sizeAt: SizeAt;

  constructor(sizeAt: SizeAt) {
    this.#sizeAt = sizeAt;
  }

  of(node: Checked, scope: Scope): Estimate {
    const found = this.#node(node, scope);
    if (found.size !== undefined) return found;
    return { ...found, size: (found.path && this.#sizeAt(found.path)) ?? (isScalar(node.type) ? 1 : undefined) };
  }

  #node(node: Checked, scope: Scope): Estimate {
    switch (node.kind) {
      case "literal": {
        // Kubernetes takes the name of a type for a variable.
        if (TYPE.has(node.value)) return { cost: 1, path: [node.value.value] };
        const size = typeof node.value === "string" ? codePoints(node.value).length : costSize(node.value);
        return { cost: 0, size, least: size };
      }
      case "name": {
        const local = scope.get(node.name) ?? { path: [node.name] };
        return { ...local, cost: 1, size: (local.path && this.#sizeAt(local.path)) ?? local.size };
      }
      case "select": {
        const operand = this.of(node.operand, scope);
        if (node.mode !== "get") return { cost: operand.cost + (node.mode === "has" ? 0 : 1) };
        const { name, field } = node.operand.type;
        return { cost: operand.cost + (field || name === "map" ? 1 : 0), path: below(operand, node.field) };
      }
      case "index": {
        const operand = this.of(node.operand, scope);
        const cost = operand.cost + this.of(node.key, scope).cost + 1;
        if (node.type.name === "optional_type") return { cost };
        const path = below(operand, node.operand.type.name === "list" ? "@items" : "@values");
        return { cost, path, size: operand.itemSize };
      }
      case "logic":
        return { cost: total(node.operands.map((operand) => this.of(operand, scope))) };
      case "choice": {
        const [yes, no] = [this.of(node.yes, scope), this.of(node.no, scope)];
        const cost = this.of(node.condition, scope).cost + Math.max(yes.cost, no.cost);
        return { cost, size: Math.max(yes.size ?? UNKNOWN, no.size ?? UNKNOWN), ...entrySizes([yes, no]) };
      }
      case "call":
        return this.#call(node, scope);
      case "loop":
        return this.#loop(node, scope);
      default: {
        const keys = node.entries.flatMap(({ key }) => (key ? [this.of(key, scope)] : []));
        const items = node.entries.map(({ value }) => this.of(value, scope));
        return {
          cost: total(keys) + total(items) + (node.kind === "list" ? 10 : 30),
          size: items.length,
          keySize: greatest(keys.map(({ size }) => size ?? UNKNOWN)) ?? 0,
          itemSize: greatest(items.map(({ size }) => size ?? UNKNOWN)) ?? 0,
        };
      }
    }
  }

  #call(node: Only<Checked, "call">, scope: Scope): Estimate {
    const args = node.args.map((arg) => this.of(arg, scope));
    if (node.name === "dyn") return { ...args[0], path: undefined, cost: total(args) + 1 };
    const bounds = args.map(({ size = UNKNOWN, least = 0, path }, i): Bounds => {
      const arg = node.args[i];
      const itemSize = (path && this.#sizeAt([...path, "@items"])) ?? UNKNOWN;
      return {
        type: arg?.type ?? DYN,
        size,
        least,
        itemSize,
        literal: arg?.kind === "literal" ? arg.value : undefined,
      };
    });
    const prices = (node.overloads ?? []).map((overload) => price(overload, bounds));
    return {
      cost: total(args) + (greatest(prices.map(({ cost }) => cost)) ?? 0),
      size: greatest(prices.map(({ size }) => size)),
      ...(node.name === "_+_" && entrySizes(args)),
    };
  }

  #loop({ macro, variables, ...node }: Only<Checked, "loop">, outer: Scope): Estimate {
    const range = this.of(node.range, outer);
    const [once, turn, result] = LOOP_COSTS[macro];
    const [first = "", second] = variables;
    const scope = new Map(outer);
    if (macro === "optMap" || macro === "optFlatMap")
      return { cost: once + 2 * range.cost + this.of(node.body, scope.set(first, {})).cost };

    const isList = node.range.type.name === "list";
    const key = { path: below(range, isList ? "@indices" : "@keys"), size: isList ? 1 : range.keySize };
    const item = { path: below(range, isList ? "@items" : "@values"), size: range.itemSize };
    scope.set(first, isList && !second ? item : key);
    if (second) scope.set(second, item);

    const body = this.of(node.body, scope);
    const size = range.size ?? UNKNOWN;
    const cost =
      range.cost + once + times(size, turn + result + total([body, node.filter && this.of(node.filter, scope)]));
    if (node.type.name === "bool") return { cost, size: 1 };
    if (node.type.name === "map") return { cost, size };
    const kept =
      macro === "filter"
        ? this.of({ kind: "name", name: first, offset: 0, type: node.type.params[0] ?? DYN }, scope)
        : body;
    return { cost, size, keySize: 1, itemSize: kept.size ?? UNKNOWN };
  }
}

/** The most that a run can cost, by Kubernetes' reckoning. */
export function estimateCost(tree: Checked, sizeAt: SizeAt): number {
  return new Estimator(sizeAt).of(tree, new Map()).cost;
}
