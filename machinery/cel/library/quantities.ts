import { NANOS_PER_UNIT, NOT_A_QUANTITY, parseQuantity } from "../../quantity.ts";
import { fail } from "../errors.ts";
import { func, method, type Overload } from "../overloads.ts";
import { BOOL, DOUBLE, INT } from "../types.ts";
import { defineKind } from "../values.ts";
import { ordering, readers } from "./parsed.ts";

/** Kubernetes judges `isInteger` by how an amount was written: `1000m` and `1.5Gi` are not, but `1.5k` is. */
type Amount = { readonly nanos: bigint; readonly looksWhole: boolean };

export const QUANTITY = defineKind<Amount>("kubernetes.Quantity", ({ nanos }) => nanos);

function looksWhole(text: string): boolean {
  const [, units = "", fraction = "", suffix = ""] = /^[-+]?0*(\d*)\.?(\d*)(.*)$/.exec(text) ?? [];
  const digits = (units.length || 1) + fraction.length;
  if (suffix.endsWith("i")) return !fraction && digits + 3 * " KMGTPE".indexOf(suffix.charAt(0)) <= 14;
  const exponent = suffix.length > 1 ? Number(suffix.slice(1)) : 3 * "num kMGTPE".indexOf(suffix || " ") - 9;
  return digits <= 18 && exponent >= fraction.length;
}

function parseAmount(text: string): Amount | undefined {
  const quantity = parseQuantity(text);
  return quantity && { nanos: quantity.nanos, looksWhole: looksWhole(text) };
}

function asInteger({ nanos, looksWhole }: Amount): bigint | undefined {
  const units = BigInt.asIntN(64, nanos / NANOS_PER_UNIT);
  return looksWhole && units * NANOS_PER_UNIT === nanos ? units : undefined;
}

function adders(name: string, sign: bigint): Overload[] {
  const add = (a: Amount, b: Amount): Amount => ({
    nanos: a.nanos + sign * b.nanos,
    looksWhole: b.nanos ? b.looksWhole && (a.looksWhole || !a.nanos) : a.looksWhole,
  });
  return [
    method(name, [QUANTITY, QUANTITY], QUANTITY, (a, b) => QUANTITY.of(add(a.value, b.value))),
    method(name, [QUANTITY, INT], QUANTITY, (a, units) =>
      QUANTITY.of(add(a.value, { nanos: units * NANOS_PER_UNIT, looksWhole: true })),
    ),
  ];
}

export function quantities(): Overload[] {
  return [
    ...readers("quantity", "isQuantity", {
      kind: QUANTITY,
      parse: parseAmount,
      complain: () => NOT_A_QUANTITY,
    }),
    ...ordering(QUANTITY, (a, b) => Number(a.nanos - b.nanos)),
    ...adders("add", 1n),
    ...adders("sub", -1n),
    func("sign", [QUANTITY], INT, ({ value }) => BigInt(Math.sign(Number(value.nanos)))),
    method("isInteger", [QUANTITY], BOOL, ({ value }) => asInteger(value) !== undefined),
    method("asInteger", [QUANTITY], INT, ({ value }) => asInteger(value) ?? fail("cannot convert value to integer")),
    method("asApproximateFloat", [QUANTITY], DOUBLE, ({ value }) => Number(`${value.nanos}e-9`), { steps: 100 }),
  ];
}
