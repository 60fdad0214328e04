import { fail } from "../errors.ts";
import { func, method, type Overload, scan } from "../overloads.ts";
import { BOOL, INT, STRING } from "../types.ts";
import type { Boxed, Kind } from "../values.ts";

const STEPS_PER_PARSE = 200;

/** A kind of value that is written as text. */
export interface Notation<T> {
  readonly kind: Kind<T>;
  parse(text: string): T | undefined;
  complain(text: string): string;
}

export function read<T>({ parse, complain }: Notation<T>, text: string): T {
  return parse(text) ?? fail(complain(text));
}

/** A function that reads a value, and one that tells whether it could. */
export function readers<T>(reader: string, tester: string, notation: Notation<T>): Overload[] {
  const pricing = { cost: scan, steps: STEPS_PER_PARSE };
  return [
    func(reader, [STRING], notation.kind, (text) => notation.kind.of(read(notation, text)), pricing),
    func(tester, [STRING], BOOL, (text) => notation.parse(text) !== undefined, pricing),
  ];
}

/** The methods of a kind that has an order. */
export function ordering<T>(kind: Kind<T>, compare: (a: T, b: T) => number): Overload[] {
  const sign = (a: Boxed<T>, b: Boxed<T>): number => Math.sign(compare(a.value, b.value));
  const pricing = { steps: 20 };
  return [
    method("compareTo", [kind, kind], INT, (a, b) => BigInt(sign(a, b)), pricing),
    method("isGreaterThan", [kind, kind], BOOL, (a, b) => sign(a, b) > 0, pricing),
    method("isLessThan", [kind, kind], BOOL, (a, b) => sign(a, b) < 0, pricing),
  ];
}
