import type { Budget } from "./budget.ts";
import type { Type } from "./types.ts";
import type { Value } from "./values.ts";

/** What the estimate knows of an argument. */
export interface Bounds {
  readonly type: Type;
  /** The most and the least that its size can be. */
  readonly size: number;
  readonly least: number;
  /** The most that the size of one of its items can be. */
  readonly itemSize: number;
  readonly literal?: Value;
}

/** How Kubernetes prices a call. Without any of these, it costs 1 and gives a result of unknown size. */
export interface Pricing {
  /** From the sizes of the arguments: their real ones in a run, their greatest in an estimate. */
  readonly cost?: (...sizes: number[]) => number;
  /** The greatest size of the result. */
  readonly size?: (...sizes: number[]) => number;
  /** Replaces both in an estimate, where sizes alone do not tell. */
  readonly estimate?: (...args: Bounds[]) => { cost: number; size?: number };
  /** Work that the cost does not show. */
  readonly steps?: number;
}

/** One signature of a function. */
export interface Overload extends Pricing {
  readonly name: string;
  readonly method: boolean;
  readonly params: readonly Type[];
  readonly result: Type;
  /** Takes the arguments, then the budget. */
  readonly run: (...args: (Value | Budget)[]) => Value;
}

type Held<P extends readonly Type[]> = { -readonly [I in keyof P]: P[I] extends Type<infer V> ? V : never };

type Declare = <const P extends readonly Type[], R extends Value>(
  name: string,
  params: P,
  result: Type<R>,
  run: (...args: [...Held<P>, Budget]) => NoInfer<R>,
  pricing?: Pricing,
) => Overload;

function declarer(method: boolean): Declare {
  // The interpreter holds the arguments to `params` before it calls `run`.
  return (name, params, result, run, pricing) => ({
    name,
    method,
    params,
    result,
    run: run as unknown as Overload["run"],
    ...pricing,
  });
}

export const func: Declare = declarer(false);
/** The first parameter is the receiver. */
export const method: Declare = declarer(true);

/** The cost of reading through a text. */
export function scan(size: number): number {
  return Math.ceil(size * 0.1);
}

/** A product in which nothing times an unknown size is nothing. */
export function times(a: number, b: number): number {
  return a && b && a * b;
}

export const SCANS: Pricing = { cost: scan };
