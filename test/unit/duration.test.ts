import { expect, test } from "vitest";
import { parseGoDuration, parseSeconds } from "../../machinery/duration.ts";

test.each([
  ["1h30m", 5400e9],
  ["-1.5s", -1.5e9],
  [".5ms", 5e5],
  ["0", 0],
])("Go reads %s", (text, nanos) => {
  expect(parseGoDuration(text)).toBe(BigInt(nanos));
});

test.each(["1..2s", "1", "s", "", "1d", "9999999h"])("Go refuses %j", (text) => {
  expect(parseGoDuration(text)).toBeUndefined();
});

test("the command line also counts days", () => {
  expect(["7d", "1d1h", "90s", "0", "", "d", "-1s"].map(parseSeconds)).toEqual([
    604_800,
    90_000,
    90,
    0,
    undefined,
    undefined,
    undefined,
  ]);
});
