import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cronSchedule } from "../../machinery/cron.ts";
import { canonicalQuantity, compareQuantities, parseQuantity } from "../../machinery/quantity.ts";
import { MAX_SELECTOR_LENGTH, parseFieldSelector, parseLabelSelector } from "../../machinery/selectors/parse.ts";
import { printLabelSelector, selects, toSelector } from "../../machinery/selectors/selector.ts";
import { hasReason } from "../../machinery/status.ts";

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 2000) };
const textOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 9 });
const holds = (...parts) => fc.assert(fc.property(...parts), RUNS);

/** `undefined` for a 400. Anything else that is thrown fails the test. */
function accepted(parse, text) {
  try {
    return parse(text);
  } catch (error) {
    if (!hasReason(error, "BadRequest")) throw error;
    return undefined;
  }
}

const word = fc.constantFrom("a", "b", "in", "notin", "constructor", "x.y");
const labels = fc.dictionary(word, word);

test("any text is a selector that can be applied, or a 400", () => {
  const text = textOf(..."a1 ,()!=<>\\/-\0é", "in", " notin ", "constructor", "__proto__");
  holds(fc.constantFrom(parseLabelSelector, parseFieldSelector), text, labels, (parse, source, some) => {
    expect(selects(accepted(parse, source) ?? [], some)).toBeTypeOf("boolean");
  });
});

test("a label selector picks the same once printed and parsed", () => {
  const expression = fc.oneof(
    fc.record({ key: word, operator: fc.constantFrom("In", "NotIn"), values: fc.array(word, { minLength: 1 }) }),
    fc.record({ key: word, operator: fc.constantFrom("Exists", "DoesNotExist") }),
  );
  holds(fc.array(expression, { minLength: 1, maxLength: 3 }), labels, (matchExpressions, some) => {
    const printed = printLabelSelector({ matchExpressions });
    expect(selects(parseLabelSelector(printed), some)).toBe(selects(toSelector({ matchExpressions }), some));
  });
});

test("any value survives a field selector's escapes", () => {
  holds(textOf(..."a,=!\\ \n"), (value) => {
    expect(parseFieldSelector(`a!=${value.replace(/[\\,=]/g, "\\$&")},b=c`)[0].values).toEqual([value]);
  });
});

test("a selector may be as long as its limit, and no longer", () => {
  const longest = `aa${",a".repeat(MAX_SELECTOR_LENGTH / 2 - 1)}`;
  expect(parseLabelSelector(longest)).toHaveLength(MAX_SELECTOR_LENGTH / 2);
  expect(() => parseLabelSelector(`a${longest}`)).toThrow("at most");
});

test("any text is no quantity, or one whose canonical form is stable and equal to it", () => {
  holds(textOf(..."0019.+-eEkmnMKi ", "Ki", "Ei", "999999999999"), (text) => {
    const canonical = canonicalQuantity(text);
    expect(canonical === undefined).toBe(parseQuantity(text) === undefined);
    if (canonical === undefined) return;
    expect(compareQuantities(canonical, text)).toBe(0);
    expect(compareQuantities(canonicalQuantity(canonical), text)).toBe(0);
  });
});

test("a schedule is valid exactly when its numbers are in range", () => {
  const bounds = [
    [0, 59],
    [0, 23],
    [1, 31],
    [1, 12],
    [0, 6],
  ];
  holds(fc.nat(4), fc.nat(61), fc.nat(61), fc.nat(2), (field, from, to, step) => {
    const schedule = Array(5).fill("*").with(field, `${from}-${to}/${step}`).join(" ");
    const [least, most] = bounds[field];
    expect(cronSchedule(schedule).length === 0).toBe(least <= from && from <= to && to <= most && step > 0);
  });
});

test("any text is a schedule or has one complaint, however long it is", () => {
  const field = textOf(..."*?/-,+019", "jan", "SUN");
  const text = fc.oneof(
    fc.array(field, { minLength: 4, maxLength: 6 }).map((fields) => fields.join(" ")),
    textOf("@every ", ..."1.smh-"),
  );
  holds(text, (schedule) => cronSchedule(schedule).length <= 1);
  for (const piece of ["1", "1s", "1.", "."]) expect(cronSchedule(`@every ${piece.repeat(500_000)}!`)).toHaveLength(1);
});
