import { isIP } from "node:net";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  containsIp,
  masked,
  parseCidr,
  parseIp,
  parseLegacyCidr,
  parseLegacyIp,
  printCidr,
} from "../../machinery/ip.ts";

test.each([
  ["192.0.2.1", "192.0.2.1"],
  ["2001:DB8:0:0:0:0:0:01", "2001:db8::1"],
  ["1:0:0:2:0:0:0:3", "1:0:0:2::3"],
  ["1:2:3:4:5:6:7::", "1:2:3:4:5:6:7:0"],
  ["::1.2.3.4", "::102:304"],
])("%s is printed as %s", (text, canonical) => {
  expect(parseIp(text)?.toString()).toBe(canonical);
});

test.each([
  "",
  "1.2.3",
  "0x7f.0.0.1",
  "1.2.3.256",
  " 1.2.3.4",
  "1.2.3.4\n",
  "fe80::1%eth0",
  "1::2::3",
  ":1::",
  "12345::",
])("%j is no address", (text) => {
  expect(parseLegacyIp(text)).toBeUndefined();
});

test.each([
  ["010.0.0.1", "10.0.0.1"],
  ["::ffff:1.2.3.4", "1.2.3.4"],
  ["::ffff:102:304", "1.2.3.4"],
])("only older fields take %s, and read it as %s", (text, meaning) => {
  expect(parseIp(text)).toBeUndefined();
  expect(parseCidr(`${text}/24`)).toBeUndefined();
  expect(parseLegacyIp(text)?.toString()).toBe(meaning);
});

test("strict parsing accepts what Node accepts", () => {
  const piece = fc.constantFrom(":", ":", "::", "1", "0", "abcd", "1:2:3", "1.2.3.4", ".", "256");
  const text = fc.array(piece, { maxLength: 9 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(text, (address) => Boolean(parseIp(address)) === Boolean(isIP(address))),
    { seed: 1, numRuns: 20_000 },
  );
});

test("a CIDR keeps its host bits until masked, and holds addresses of its own family only", () => {
  const cidr = parseCidr("10.1.255.3/17");
  if (!cidr) throw new Error("not parsed");
  expect([cidr, masked(cidr)].map(printCidr)).toEqual(["10.1.255.3/17", "10.1.128.0/17"]);
  const held = ["10.1.128.0", "10.1.127.255", "::1"].map(parseIp).map((ip) => ip && containsIp(cidr, ip));
  expect(held).toEqual([true, false, false]);
  expect(["10.0.0.0/33", "10.0.0.0/", "10.0.0.0", "::/129"].filter(parseLegacyCidr)).toEqual([]);
});
