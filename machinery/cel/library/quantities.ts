import { NANOS_PER_UNIT, parseQuantity } from "../../quantity.ts";
import { fail } from "../errors.ts";
import { func, method, type Overload } from "../overloads.ts";
import { BOOL, DOUBLE, INT } from "../types.ts";
import { defineKind } from "../values.ts";
import { ordering, readers } from "./parsed.ts";

/** In billionths. */
const QUANTITY = defineKind<bigint>("kubernetes.Quantity");

function asInteger(nanos: bigint): bigint | undefined {
  const units = BigInt.asIntN(64, nanos / NANOS_PER_UNIT);
  return units * NANOS_PER_UNIT === nanos ? units : undefined;
}

function adders(name: string, sign: bigint): Overload[] {
  return [
    method(name, [QUANTITY, QUANTITY], QUANTITY, (a, b) => QUANTITY.of(a.value + sign * b.value)),
    method(name, [QUANTITY, INT], QUANTITY, (a, units) => QUANTITY.of(a.value + sign * units * NANOS_PER_UNIT)),
  ];
}

export function quantities(): Overload[] {
  return [
    ...readers("quantity", "isQuantity", {
      kind: QUANTITY,
      parse: (text) => parseQuantity(text)?.nanos,
      complain: () => "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'",
    }),
    ...ordering(QUANTITY, (a, b) => Number(a - b)),
    ...adders("add", 1n),
    ...adders("sub", -1n),
    func("sign", [QUANTITY], INT, ({ value }) => BigInt(Math.sign(Number(value)))),
    method("isInteger", [QUANTITY], BOOL, ({ value }) => asInteger(value) !== undefined),
    method("asInteger", [QUANTITY], INT, ({ value }) => asInteger(value) ?? fail("cannot convert value to integer")),
    method("asApproximateFloat", [QUANTITY], DOUBLE, ({ value }) => Number(`${value}e-9`), { steps: 100 }),
  ];
}
