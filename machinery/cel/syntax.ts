import type { Overload } from "./overloads.ts";
import type { Type } from "./types.ts";
import type { Value } from "./values.ts";

export type Macro =
  | "all"
  | "exists"
  | "existsOne"
  | "filter"
  | "transformList"
  | "transformMap"
  | "transformMapEntry"
  | "optMap"
  | "optFlatMap";

/** An element of a list or, with a key, of a map. An optional one is left out when it is empty. */
export type Entry<X> = { readonly key?: Node<X>; readonly value: Node<X>; readonly optional: boolean };

/** A syntax tree in which every node also carries `X`. */
export type Node<X> = X & { readonly offset: number } & (
    | { kind: "literal"; value: Value }
    | { kind: "name"; name: string }
    | { kind: "select"; operand: Node<X>; field: string; mode: "get" | "has" | "optional" }
    | { kind: "index"; operand: Node<X>; key: Node<X>; optional: boolean }
    // An operator is a call too, named as in `_+_`. A method's receiver is its first argument.
    | { kind: "call"; name: string; method: boolean; args: readonly Node<X>[] }
    // An object, as in `Object.spec{replicas: 1}`, is a map with the name of its type.
    | { kind: "list" | "map"; entries: readonly Entry<X>[]; typeName?: string }
    | { kind: "logic"; operator: "&&" | "||"; operands: readonly Node<X>[] }
    | { kind: "choice"; condition: Node<X>; yes: Node<X>; no: Node<X> }
    | { kind: "loop"; macro: Macro; range: Node<X>; variables: readonly string[]; filter?: Node<X>; body: Node<X> }
  );

export type Expr = Node<unknown>;
/** A call also carries the overloads that it may turn out to be. */
export type Checked = Node<{ type: Type; overloads?: readonly Overload[] }>;
export type Only<E, K> = E & { kind: K };

export function children<X>(node: Node<X>): readonly Node<X>[] {
  switch (node.kind) {
    case "literal":
    case "name":
      return [];
    case "select":
      return [node.operand];
    case "index":
      return [node.operand, node.key];
    case "call":
      return node.args;
    case "logic":
      return node.operands;
    case "choice":
      return [node.condition, node.yes, node.no];
    case "loop":
      return node.filter ? [node.range, node.filter, node.body] : [node.range, node.body];
    default:
      return node.entries.flatMap(({ key, value }) => (key ? [key, value] : [value]));
  }
}

/** `a.b.c` as one name, if that is all the expression is. */
export function dottedName(node: Expr): string | undefined {
  if (node.kind === "name") return node.name;
  const prefix = node.kind === "select" && node.mode === "get" && dottedName(node.operand);
  return prefix ? `${prefix}.${node.field}` : undefined;
}
