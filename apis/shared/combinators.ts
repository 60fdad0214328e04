import {
  disallowed,
  duplicate,
  type FieldError,
  type FieldErrors,
  invalid,
  matches,
  oneOf,
  required,
  type TextRule,
  tooLong,
  tooMany,
} from "../../machinery/field-errors.ts";
import type { Int64, Json } from "../../machinery/json.ts";
import { byteLength } from "../../machinery/text.ts";

/** Judges one value, found at `field`. Rules compose into the shape of what they judge. */
export type Rule<T> = (value: T, field: string) => FieldErrors;
export type RulesByKey<T> = { readonly [K in keyof T]?: Rule<NonNullable<T[K]>> };
type Key<T> = keyof T & string;

// These three run for every field of every write, where collecting into an array is much cheaper than a generator.

export function all<T>(...rules: Rule<T>[]): Rule<T> {
  return (value, field) => {
    const errors: FieldError[] = [];
    for (const rule of rules) collect(errors, rule(value, field));
    return errors;
  };
}

/** Judges each key that is present, then the object as a whole. */
export function shape<T extends object>(byKey: NoInfer<RulesByKey<T>>, ...whole: NoInfer<Rule<T>>[]): Rule<T> {
  return (object, field) => {
    const errors: FieldError[] = [];
    for (const key in byKey) {
      const value = object[key];
      if (value != null) collect(errors, byKey[key]?.(value, `${field}.${key}`) ?? []);
    }
    for (const rule of whole) collect(errors, rule(object, field));
    return errors;
  };
}

export function each<T>(rule: Rule<T>): Rule<readonly T[] | null | undefined> {
  return (items, field) => {
    const errors: FieldError[] = [];
    for (const [i, item] of (items ?? []).entries()) collect(errors, rule(item, `${field}[${i}]`));
    return errors;
  };
}

function collect(errors: FieldError[], found: FieldErrors): void {
  for (const error of found) errors.push(error);
}

export function eachBlamingList<T>(rule: Rule<T>): Rule<readonly T[]> {
  return function* (items, field) {
    for (const item of items) yield* rule(item, field);
  };
}

/** Blames another field than the one judged. Clients match on paths, so those that Kubernetes misnames are kept. */
export function renamed<T>(name: string, rule: Rule<T>): Rule<T> {
  return (value, field) => rule(value, field.slice(0, field.lastIndexOf(".") + 1) + name);
}

/** Blames the object that holds the field. */
export function atParent<T>(rule: Rule<T>): Rule<T> {
  return (value, field) => rule(value, field.slice(0, field.lastIndexOf(".")));
}

export function isSet(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

/** Each of these keys must hold more than a zero value. */
export function needs<T>(...keys: NoInfer<Key<T>>[]): Rule<T> {
  return (object, field) => keys.filter((key) => !isSet(object[key])).map((key) => required(`${field}.${key}`));
}

/** A value that must not be zero or empty, and is only then judged further. */
export function filled<T>(rule?: Rule<T>): Rule<T> {
  return (value, field) => (isSet(value) ? (rule?.(value, field) ?? []) : [required(field)]);
}

export function unlessEmpty<T>(rule: Rule<T>): Rule<T> {
  return (value, field) => (isSet(value) ? rule(value, field) : []);
}

export function holds<T extends Json>(test: (value: T) => boolean, detail: string): Rule<T> {
  return (value, field) => (test(value) ? [] : [invalid(field, value, detail)]);
}

export function refused(detail: string): Rule<unknown> {
  return (_value, field) => [disallowed(field, detail)];
}

export function text(rule: TextRule): Rule<string> {
  return (value, field) => matches(value, rule, field);
}

export function among(...values: string[]): Rule<string> {
  return (value, field) => oneOf(value, values, field);
}

export function between(least: number, most: number): Rule<Int64> {
  return holds((value) => value >= least && value <= most, `must be between ${least} and ${most}, inclusive`);
}

export function atMost(most: number): Rule<readonly unknown[]> {
  return (items, field) => (items.length > most ? [tooMany(field, items.length, most)] : []);
}

export function atMostBytes(most: number): Rule<string> {
  return (value, field) => (byteLength(value) > most ? [tooLong(field, most)] : []);
}

/** No two items share an identity; those without one are skipped. `child` is the part of the item to blame. */
export function distinct<T>(identify: (item: T) => string | undefined, child = ""): Rule<readonly T[]> {
  return function* (items, field) {
    const seen = new Set<string>();
    for (const [i, item] of items.entries()) {
      const identity = identify(item);
      if (identity === undefined) continue;
      if (seen.has(identity)) yield duplicate(`${field}[${i}]${child}`, identity);
      seen.add(identity);
    }
  };
}

/** Exactly one of the keys. The first one present is judged, and any later one refused, perhaps by an alias. */
export function union<T extends object>(
  noun: string,
  byKey: NoInfer<RulesByKey<T>>,
  aliases: Readonly<Record<string, string>> = {},
): Rule<T> {
  return function* (object, field) {
    let found = 0;
    for (const key in byKey) {
      const value = object[key];
      if (value == null) continue;
      if (found++) yield disallowed(`${field}.${aliases[key] ?? key}`, `may not specify more than 1 ${noun} type`);
      else yield* byKey[key]?.(value, `${field}.${key}`) ?? [];
    }
    if (!found) yield required(field, `must specify a ${noun} type`);
  };
}
