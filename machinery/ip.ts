import ipaddr from "ipaddr.js";

/** `toString()` gives the canonical text, and `kind()` the family. */
export type Ip = ipaddr.IPv4 | ipaddr.IPv6;
/** `address` is as it was written, so it may have bits set beyond the prefix. */
export type Cidr = { readonly address: Ip; readonly prefixLength: number };

const MAX_ADDRESS_LENGTH = 64;
const DOTTED = /(?<=^|:)\d+(?:\.\d+){3}$/;
const LEADING_ZERO = /(?:^|:)0\d+\.|[./]0\d/;

function parseDotted(text: string): number[] | undefined {
  const octets = text.split(".").map(Number);
  return octets.every((octet) => octet <= 255) ? octets : undefined;
}

/** The library also takes short, octal and zoned forms, and misreads `::1.2.3.4`, so it sees hexadecimal groups only. */
function parseAddress(text: string): Ip | undefined {
  if (text.length > MAX_ADDRESS_LENGTH) return undefined;
  const dotted = DOTTED.exec(text);
  const octets = dotted ? parseDotted(dotted[0]) : [];
  if (!octets) return undefined;
  if (dotted?.index === 0) return new ipaddr.IPv4(octets);
  const hex = octets.map((octet) => octet.toString(16).padStart(2, "0")).join("");
  const groups = dotted ? `${text.slice(0, dotted.index)}${hex.slice(0, 4)}:${hex.slice(4)}` : text;
  const written = groups.split(":").filter(Boolean);
  const isWellFormed =
    written.every((group) => /^[\da-f]{1,4}$/i.test(group)) &&
    !/:::|^:[^:]|[^:]:$/.test(groups) &&
    (groups.includes("::") ? written.length < 8 : written.length === 8);
  return isWellFormed && ipaddr.IPv6.isValid(groups) ? ipaddr.IPv6.parse(groups) : undefined;
}

function unmapped(ip: Ip): Ip {
  return ip instanceof ipaddr.IPv6 && ip.isIPv4MappedAddress() ? ip.toIPv4Address() : ip;
}

function bitLength(ip: Ip): number {
  return ip.kind() === "ipv4" ? 32 : 128;
}

/** Why programs may disagree on what a valid address or CIDR means, if they may. */
export function ambiguityOf(text: string): "leading zeros" | "IPv4-mapped" | undefined {
  if (LEADING_ZERO.test(text)) return "leading zeros";
  const ip = text.includes(":") ? parseAddress(text.split("/", 1).join()) : undefined;
  return ip && unmapped(ip) !== ip ? "IPv4-mapped" : undefined;
}

/** For Kubernetes' older fields: leading zeros are decimal, and an IPv4-mapped address is its IPv4 address. */
export function parseLegacyIp(text: string): Ip | undefined {
  const ip = parseAddress(text);
  return ip && unmapped(ip);
}

export function parseLegacyCidr(text: string): Cidr | undefined {
  const [, host = "", length] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const written = parseAddress(host);
  if (!written || Number(length) > bitLength(written)) return undefined;
  const address = Number(length) < 96 ? written : unmapped(written);
  return { address, prefixLength: Number(length) - bitLength(written) + bitLength(address) };
}

/** Refuses leading zeros, zones and IPv4-mapped addresses. */
export function parseIp(text: string): Ip | undefined {
  const ip = parseAddress(text);
  return ip && !ambiguityOf(text) ? ip : undefined;
}

/** As strict as `parseIp`. */
export function parseCidr(text: string): Cidr | undefined {
  const cidr = parseLegacyCidr(text);
  return cidr && !ambiguityOf(text) ? cidr : undefined;
}

export function printCidr({ address, prefixLength }: Cidr): string {
  return `${address}/${prefixLength}`;
}

/** The same network, with no bits set beyond the prefix. */
export function masked({ address, prefixLength }: Cidr): Cidr {
  const bytes = address
    .toByteArray()
    .map((byte, i) => byte & (0xff00 >> Math.min(8, Math.max(0, prefixLength - 8 * i))));
  return { address: ipaddr.fromByteArray(bytes), prefixLength };
}

export function containsIp({ address, prefixLength }: Cidr, ip: Ip): boolean {
  return address.kind() === ip.kind() && ip.match(address, prefixLength);
}

export function isUnspecified(ip: Ip): boolean {
  return ip.toByteArray().every((byte) => byte === 0);
}

export function isLinkLocalMulticast(ip: Ip): boolean {
  const [a, b = 0, c] = ip.toByteArray();
  return ip.kind() === "ipv4" ? a === 224 && b === 0 && c === 0 : a === 0xff && (b & 0xf) === 2;
}
