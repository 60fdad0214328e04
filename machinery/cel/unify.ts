import type { Budget } from "./budget.ts";
import { CompileError } from "./errors.ts";
import { DYN, NULL, type Type } from "./types.ts";

const STEPS_PER_CHARACTER = 100;
const MAX_STEPS = 1_000_000;
const NEVER_NULL = /^(?:bool|int|uint|double|string|bytes|list|map|type)$/;

/** Works out what the type variables of one expression stand for. */
export class Unifier {
  readonly #bound = new Map<Type, Type>();
  /** What each binding replaced, to take back an attempt that failed. */
  readonly #trail: [variable: Type, before: Type | undefined][] = [];
  readonly #budget: Budget;
  #steps: number;

  /** A short expression can have a type of exponential size, so the work is limited. */
  constructor(sourceLength: number, budget: Budget) {
    this.#steps = Math.min(STEPS_PER_CHARACTER * (sourceLength + 20), MAX_STEPS);
    this.#budget = budget;
  }

  #step(): void {
    this.#budget.step(4);
    if (--this.#steps < 0) throw CompileError.of("", [{ offset: -1, message: "expression's types are too complex" }]);
  }

  /** A signature with variables of its own. */
  instantiate(types: readonly Type[], fresh = new Map<Type, Type>()): Type[] {
    return types.map((type) => {
      if (!type.variable) return type.params.length ? { ...type, params: this.instantiate(type.params, fresh) } : type;
      const variable = fresh.get(type) ?? { ...type };
      fresh.set(type, variable);
      return variable;
    });
  }

  /** The type with all that is known filled in. Once `final`, what is still unknown is `dyn`. */
  resolve(type: Type, final = false): Type {
    this.#step();
    if (type.variable) {
      const bound = this.#bound.get(type);
      if (bound) return this.resolve(bound, final);
      return final ? DYN : type;
    }
    return type.params.length ? { ...type, params: type.params.map((param) => this.resolve(param, final)) } : type;
  }

  /** Whether each pair can be made to agree. If not, nothing is learnt. */
  unify(these: readonly Type[], those: readonly Type[]): boolean {
    this.#trail.length = 0;
    if (this.#all(these, those)) return true;
    for (const [variable, before] of this.#trail.reverse())
      if (before) this.#bound.set(variable, before);
      else this.#bound.delete(variable);
    return false;
  }

  /** Of two types that agree, the one that says less. */
  general(a: Type, b: Type): Type {
    return this.#covers(a, b) ? a : b;
  }

  #covers(a: Type, b: Type): boolean {
    this.#step();
    if (a === DYN || a.variable) return true;
    return a.name === b.name && a.params.every((param, i) => this.#covers(param, b.params[i] ?? DYN));
  }

  #all(these: readonly Type[], those: readonly Type[]): boolean {
    return these.length === those.length && these.every((type, i) => this.#agree(type, those[i] ?? DYN));
  }

  #agree(a: Type, b: Type): boolean {
    this.#step();
    if (a === b) return true;
    if (b.variable) return this.#bind(b, a);
    if (a.variable) return this.#bind(a, b);
    if (a === DYN || b === DYN) return true;
    if (a === NULL || b === NULL) return !NEVER_NULL.test(a.name) && !NEVER_NULL.test(b.name);
    if (a.field || b.field || a.name !== b.name) return false;
    return a.name === "type" || this.#all(a.params, b.params);
  }

  #bind(variable: Type, type: Type): boolean {
    const before = this.#bound.get(variable);
    if (before && !this.#agree(type, before)) return false;
    const next = before ? this.general(type, before) : type;
    const resolved = this.resolve(next);
    if (this.#occurs(variable, next)) return before !== undefined || resolved === variable;
    this.#trail.push([variable, before]);
    this.#bound.set(variable, next);
    return true;
  }

  #occurs(variable: Type, type: Type): boolean {
    this.#step();
    const bound = type.variable && this.#bound.get(type);
    return type === variable || (bound ? [bound] : type.params).some((inner) => this.#occurs(variable, inner));
  }
}
