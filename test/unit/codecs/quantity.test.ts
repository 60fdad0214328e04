import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  addQuantities,
  canonicalQuantity,
  compareQuantities,
  parseQuantity,
  printQuantity,
} from "../../../machinery/quantity.ts";

test.each([
  ["0.5", "500m"],
  ["1000m", "1"],
  ["1.5Gi", "1536Mi"],
  ["1024Ki", "1Mi"],
  ["0.5Ki", "512"],
  ["1.5e3", "1500"],
  ["12e-1", "1200e-3"],
  ["0.1n", "1n"],
  ["-0.1n", "-1n"],
  ["100Ei", "9223372036854775807"],
  ["1.500", "1.500"],
  ["+1", "+1"],
  ["Ki", "0"],
  ["1e-999999999", "1e-9"],
  ["1e999999999", "1e999999999"],
  ["1e395", "1e395"],
])("%s is stored as %s", (text, stored) => expect(canonicalQuantity(text)).toBe(stored));

test.each(["", "1K", "1ki", "1e", "1 Gi", "1.2.3", "0x10"])("%j is no quantity", (text) => {
  expect(parseQuantity(text)).toBeUndefined();
});

test("quantities compare exactly, however they are written", () => {
  expect(compareQuantities("1Ki", "1024")).toBe(0);
  expect(compareQuantities("9007199254740993", "9007199254740992")).toBe(1);
  expect(compareQuantities("999m", "1")).toBe(-1);
  expect(compareQuantities("1e999999999", `0.${"9".repeat(1_000_000)}`)).toBe(1);
});

test("a sum prints like its first term that is not zero", () => {
  const [zero, gibi, half] = ["0", "1Gi", "512Mi"].map(parseQuantity);
  expect(printQuantity(addQuantities(zero, gibi))).toBe("1Gi");
  expect(printQuantity(addQuantities(half, parseQuantity("-1Gi")))).toBe("-512Mi");
});

test("printing loses nothing", () => {
  const format = fc.constantFrom("DecimalSI", "BinarySI", "DecimalExponent");
  const quantities = fc.record({ nanos: fc.bigInt(-(10n ** 27n), 10n ** 27n), format });
  const property = fc.property(
    quantities,
    (quantity) => parseQuantity(printQuantity(quantity)).nanos === quantity.nanos,
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
