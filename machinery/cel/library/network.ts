import {
  type Cidr,
  containsIp,
  type Ip,
  isLinkLocalMulticast,
  isUnspecified,
  masked,
  parseCidr,
  parseIp,
  printCidr,
} from "../../ip.ts";
import { func, method, type Overload, type Pricing, scan } from "../overloads.ts";
import { BOOL, INT, STRING } from "../types.ts";
import { defineKind, type Kind } from "../values.ts";
import { type Notation, read, readers } from "./parsed.ts";

export const IP: Kind<Ip> = defineKind("net.IP", (ip) => ip.toByteArray().join());
export const CIDR: Kind<Cidr> = defineKind("net.CIDR", (cidr) => `${IP.identity(cidr.address)}/${cidr.prefixLength}`);

const ADDRESS: Notation<Ip> = {
  kind: IP,
  parse: parseIp,
  complain: (text) => `IP Address ${JSON.stringify(text)} parse error during conversion from string`,
};
const NETWORK: Notation<Cidr> = {
  kind: CIDR,
  parse: parseCidr,
  complain: (text) => `network address parse error during conversion from string: ${JSON.stringify(text)}`,
};

const STEPS = 500;

function isGlobalUnicast(ip: Ip): boolean {
  return !isUnspecified(ip) && !["loopback", "multicast", "linkLocal", "broadcast"].includes(ip.range());
}

function containsCidr(outer: Cidr, inner: Cidr): boolean {
  return outer.prefixLength <= inner.prefixLength && containsIp(outer, inner.address);
}

function containment(cost: number, parses: boolean): Pricing {
  return { cost: (_, size) => cost + (parses ? scan(size) : 0), steps: STEPS };
}

export function network(): Overload[] {
  const slow = { steps: STEPS };
  const trait = (name: string, holds: (ip: Ip) => boolean): Overload =>
    method(name, [IP], BOOL, ({ value }) => holds(value), slow);
  return [
    ...readers("ip", "isIP", ADDRESS),
    ...readers("cidr", "isCIDR", NETWORK),
    func("ip.isCanonical", [STRING], BOOL, (text) => String(read(ADDRESS, text)) === text, {
      cost: (size) => scan(2 * size),
      steps: STEPS,
    }),
    func("string", [IP], STRING, ({ value }) => String(value), slow),
    func("string", [CIDR], STRING, ({ value }) => printCidr(value), slow),
    method("family", [IP], INT, ({ value }) => (value.kind() === "ipv4" ? 4n : 6n)),
    trait("isUnspecified", isUnspecified),
    trait("isLoopback", (ip) => ip.range() === "loopback"),
    trait("isLinkLocalUnicast", (ip) => ip.range() === "linkLocal"),
    trait("isLinkLocalMulticast", isLinkLocalMulticast),
    trait("isGlobalUnicast", isGlobalUnicast),
    method("ip", [CIDR], IP, ({ value }) => IP.of(value.address)),
    method("masked", [CIDR], CIDR, ({ value }) => CIDR.of(masked(value)), slow),
    method("prefixLength", [CIDR], INT, ({ value }) => BigInt(value.prefixLength)),
    method("containsIP", [CIDR, IP], BOOL, (cidr, ip) => containsIp(cidr.value, ip.value), containment(4, false)),
    method(
      "containsIP",
      [CIDR, STRING],
      BOOL,
      (cidr, text) => containsIp(cidr.value, read(ADDRESS, text)),
      containment(4, true),
    ),
    method("containsCIDR", [CIDR, CIDR], BOOL, (a, b) => containsCidr(a.value, b.value), containment(7, false)),
    method(
      "containsCIDR",
      [CIDR, STRING],
      BOOL,
      (a, text) => containsCidr(a.value, read(NETWORK, text)),
      containment(7, true),
    ),
  ];
}
