import type { Environment } from "./environment.ts";
import type { Issue } from "./errors.ts";
import { type Checked, children, dottedName, type Expr, type Only } from "./syntax.ts";
import {
  A,
  B,
  BOOL,
  BYTES,
  DOUBLE,
  DYN,
  describeType,
  INT,
  listOf,
  mapOf,
  NULL,
  optionalOf,
  STRING,
  type Type,
} from "./types.ts";
import type { Unifier } from "./unify.ts";
import { TYPE, typeName, UINT } from "./values.ts";

const MAX_ISSUES = 20;

const LITERAL_TYPES = [STRING, INT, BOOL, DOUBLE, UINT, BYTES, NULL];

type Scope = ReadonlyMap<string, Type>;

function unwrapped(type: Type): Type | undefined {
  return type.name === "optional_type" ? type.params[0] : undefined;
}

class Checker {
  readonly issues: Issue[] = [];
  readonly used = new Set<string>();
  readonly #environment: Environment;
  readonly #types: Unifier;

  constructor(environment: Environment, types: Unifier) {
    this.#environment = environment;
    this.#types = types;
  }

  settle(node: Checked): void {
    node.type = this.#types.resolve(node.type, true);
    for (const child of children(node)) this.settle(child);
  }

  /** Checking goes on with `dyn`, so that one mistake is reported once. */
  #report({ offset }: Expr, message: string): Type {
    if (this.issues.length < MAX_ISSUES) this.issues.push({ offset, message });
    return DYN;
  }

  #describe(type: Type): string {
    return describeType(this.#types.resolve(type));
  }

  /** Holds a node to a type, and gives that type with its variables filled in. */
  #expect(node: Checked, pattern: Type): Type {
    const [wanted = pattern] = this.#types.instantiate([pattern]);
    if (!this.#types.unify([node.type], [wanted]))
      this.#report(node, `expected type '${describeType(pattern)}' but found '${this.#describe(node.type)}'`);
    return this.#types.resolve(wanted);
  }

  /** The result of a signature, written result first, if the arguments fit it. */
  #apply(signature: readonly Type[], args: readonly Type[]): Type | undefined {
    const [result = DYN, ...params] = this.#types.instantiate(signature);
    return this.#types.unify(args, params) ? this.#types.resolve(result) : undefined;
  }

  #mismatch(node: Expr, name: string, args: readonly Checked[], method = false): Type {
    const types = args.map(({ type }) => this.#describe(type));
    const receiver = method ? `${types.shift()}.` : "";
    return this.#report(node, `found no matching overload for '${name}' applied to '${receiver}(${types.join(", ")})'`);
  }

  check(node: Expr, scope: Scope): Checked {
    switch (node.kind) {
      case "literal":
        return { ...node, type: LITERAL_TYPES.find(({ name }) => name === typeName(node.value)) ?? DYN };
      case "name":
        return this.#name(node, node.name, scope) ?? { ...node, type: this.#undeclared(node, node.name) };
      case "select":
        return this.#name(node, dottedName(node), scope) ?? this.#select(node, scope);
      case "index":
        return this.#index(node, scope);
      case "call":
        return this.#call(node, scope);
      case "loop":
        return this.#loop(node, scope);
      case "logic":
        return { ...node, type: BOOL, operands: node.operands.map((operand) => this.#condition(operand, scope)) };
      case "choice": {
        const [condition, yes, no] = [
          this.check(node.condition, scope),
          this.check(node.yes, scope),
          this.check(node.no, scope),
        ];
        const type = this.#apply([A, BOOL, A, A], [condition.type, yes.type, no.type]);
        return { ...node, condition, yes, no, type: type ?? this.#mismatch(node, "_?_:_", [condition, yes, no]) };
      }
      default:
        return this.#collection(node, scope);
    }
  }

  #condition(node: Expr, scope: Scope): Checked {
    const checked = this.check(node, scope);
    this.#expect(checked, BOOL);
    return checked;
  }

  #undeclared(node: Expr, name: string): Type {
    return this.#report(node, `undeclared reference to '${name}' (in container '')`);
  }

  #name({ offset }: Expr, name: string | undefined, scope: Scope): Checked | undefined {
    if (name === undefined) return undefined;
    const type = scope.get(name) ?? this.#environment.variable(name);
    if (type && !scope.has(name)) this.used.add(name);
    if (type) return { kind: "name", offset, name, type };
    const named = this.#environment.typeNamed(name);
    return named && { kind: "literal", offset, value: TYPE.of(name), type: named };
  }

  #select(node: Only<Expr, "select">, scope: Scope): Checked {
    const operand = this.check(node.operand, scope);
    const outer = this.#types.resolve(operand.type);
    const holder = unwrapped(outer) ?? outer;
    let type = DYN;
    if (holder.field) type = holder.field(node.field) ?? this.#report(node, `undefined field '${node.field}'`);
    else if (holder.name === "map") type = holder.params[1] ?? DYN;
    else if (!this.#types.unify([DYN], [holder]) || !(holder.variable || holder === DYN))
      this.#report(node, `type '${describeType(holder)}' does not support field selection`);
    if (node.mode === "has") return { ...node, operand, type: BOOL };
    return { ...node, operand, type: node.mode === "optional" || holder !== outer ? optionalOf(type) : type };
  }

  #index(node: Only<Expr, "index">, scope: Scope): Checked {
    const operand = this.check(node.operand, scope);
    const key = this.check(node.key, scope);
    const outer = this.#types.resolve(operand.type);
    const args = [unwrapped(outer) ?? outer, key.type];
    const item = this.#apply([A, listOf(A), INT], args) ?? this.#apply([B, mapOf(A, B), A], args);
    if (!item)
      return { ...node, operand, key, type: this.#mismatch(node, node.optional ? "_[?_]" : "_[_]", [operand, key]) };
    const type = args[0] === DYN ? DYN : item;
    return { ...node, operand, key, type: node.optional || unwrapped(outer) ? optionalOf(type) : type };
  }

  #call(node: Only<Expr, "call">, scope: Scope): Checked {
    const [receiver, ...rest] = node.args;
    const prefix = node.method && receiver && dottedName(receiver);
    if (prefix && this.#environment.overloads(`${prefix}.${node.name}`))
      return this.#call({ ...node, name: `${prefix}.${node.name}`, method: false, args: rest }, scope);

    const args = node.args.map((arg) => this.check(arg, scope));
    const declared = this.#environment.overloads(node.name);
    if (!declared) return { ...node, args, type: this.#undeclared(node, node.name) };
    const types = args.map(({ type }) => type);
    const candidates = declared.filter(({ method, params }) => method === node.method && params.length === args.length);
    let type: Type | undefined;
    const overloads = candidates.filter(({ result, params }) => {
      const found = this.#apply([result, ...params], types);
      if (found) type = !type || describeType(type) === describeType(found) ? found : DYN;
      return found;
    });
    if (type) return { ...node, args, overloads, type };
    return { ...node, args, overloads: candidates, type: this.#mismatch(node, node.name, args, node.method) };
  }

  /** The one type of all the elements of a literal. */
  #join(types: readonly Type[]): Type {
    const [first = this.#types.instantiate([A])[0] ?? DYN, ...rest] = types;
    return rest.reduce((a, b) => (this.#types.unify([a], [b]) ? this.#types.general(a, b) : DYN), first);
  }

  #content(node: Checked): Type {
    const [content = DYN] = this.#expect(node, optionalOf(A)).params;
    return content.variable && node.type === DYN ? DYN : content;
  }

  #object(node: Expr, name: string, fields: Only<Checked, "map">["entries"]): Type {
    const type = this.#environment.objectNamed(name);
    if (!type) return this.#undeclared(node, name);
    for (const { key, value, optional } of fields) {
      const field = key?.kind === "literal" ? String(key.value) : "";
      const wanted = type.field?.(field) ?? this.#report(key ?? node, `undefined field '${field}'`);
      this.#expect(value, optional ? optionalOf(wanted) : wanted);
    }
    return type;
  }

  #collection(node: Only<Expr, "list" | "map">, scope: Scope): Checked {
    const entries = node.entries.map(({ key, value, optional }) => ({
      key: key && this.check(key, scope),
      value: this.check(value, scope),
      optional,
    }));
    if (node.typeName) return { ...node, entries, type: this.#object(node, node.typeName, entries) };
    const item = this.#join(entries.map(({ value, optional }) => (optional ? this.#content(value) : value.type)));
    const type =
      node.kind === "list" ? listOf(item) : mapOf(this.#join(entries.map(({ key }) => key?.type ?? DYN)), item);
    return { ...node, entries, type };
  }

  /** The types of a loop's variables. */
  #variables({ macro, variables }: Only<Expr, "loop">, range: Checked): readonly Type[] {
    if (macro === "optMap" || macro === "optFlatMap") return [this.#content(range)];
    const type = this.#types.resolve(range.type);
    if (type.name === "map") return type.params;
    if (type.name === "list") return variables.length === 1 ? type.params : [INT, ...type.params];
    if (type.variable || type === DYN) this.#types.unify([DYN], [type]);
    else
      this.#report(
        range,
        `expression of type '${describeType(type)}' cannot be range of a comprehension (must be list, map, or dynamic)`,
      );
    return [];
  }

  #loop(node: Only<Expr, "loop">, outer: Scope): Checked {
    const range = this.check(node.range, outer);
    const types = this.#variables(node, range);
    const scope = new Map(outer);
    for (const [i, name] of node.variables.entries()) scope.set(name, types[i] ?? DYN);
    const filter = node.filter && this.#condition(node.filter, scope);
    const body = this.check(node.body, scope);
    return { ...node, range, filter, body, type: this.#result(node, types[0] ?? DYN, body) };
  }

  #result({ macro }: Only<Expr, "loop">, variable: Type, body: Checked): Type {
    switch (macro) {
      case "transformList":
        return listOf(body.type);
      case "transformMap":
        return mapOf(variable, body.type);
      case "transformMapEntry":
        return this.#expect(body, mapOf(A, B));
      case "optMap":
        return optionalOf(body.type);
      case "optFlatMap":
        return optionalOf(this.#content(body));
      default:
        this.#expect(body, BOOL);
        return macro === "filter" ? listOf(variable) : BOOL;
    }
  }
}

/** Gives every node its type. `used` names the variables that it reads. */
export function check(
  expr: Expr,
  environment: Environment,
  types: Unifier,
): { tree: Checked; issues: readonly Issue[]; used: ReadonlySet<string> } {
  const checker = new Checker(environment, types);
  const tree = checker.check(expr, new Map());
  checker.settle(tree);
  return { tree, issues: checker.issues, used: checker.used };
}
