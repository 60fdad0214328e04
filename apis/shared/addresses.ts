import type { TextRule } from "../../machinery/field-errors.ts";
import {
  ambiguityOf,
  isLinkLocalMulticast,
  isUnspecified,
  masked,
  parseLegacyCidr,
  parseLegacyIp,
  printCidr,
} from "../../machinery/ip.ts";
import { dnsSubdomain } from "../../machinery/names.ts";

export const legacyIp: TextRule = (text) =>
  parseLegacyIp(text) ? [] : ["must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)"];

export const legacyCidr: TextRule = (text) =>
  parseLegacyCidr(text) ? [] : ["must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)"];

function canonical(text: string, wanted: string): string[] {
  return text === wanted ? [] : [`must be in canonical form (${JSON.stringify(wanted)})`];
}

export const canonicalIp: TextRule = (text) => {
  const ip = parseLegacyIp(text);
  return ip ? canonical(text, ip.toString()) : legacyIp(text);
};

export const canonicalCidr: TextRule = (text) => {
  const cidr = parseLegacyCidr(text);
  return cidr ? canonical(text, printCidr(masked(cidr))) : legacyCidr(text);
};

/** An address that traffic can be sent to from another machine. */
export const routableIp: TextRule = (text) => {
  const ip = parseLegacyIp(text);
  if (!ip) return legacyIp(text);
  if (isUnspecified(ip)) return [`may not be unspecified (${text})`];
  if (ip.range() === "loopback") return ["may not be in the loopback range (127.0.0.0/8, ::1/128)"];
  if (ip.range() === "linkLocal") return ["may not be in the link-local range (169.254.0.0/16, fe80::/10)"];
  if (isLinkLocalMulticast(ip)) return ["may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)"];
  return [];
};

export const hostName: TextRule = (text) =>
  parseLegacyIp(text) ? [...dnsSubdomain(text), "must be a DNS name, not an IP address"] : dnsSubdomain(text);

export function familyOf(address: string): "IPv4" | "IPv6" | undefined {
  const ip = parseLegacyIp(address) ?? parseLegacyCidr(address)?.address;
  return ip && (ip.kind() === "ipv4" ? "IPv4" : "IPv6");
}

export function isDualStack(addresses: readonly string[]): boolean {
  const families = addresses.map(familyOf);
  return families.includes("IPv4") && families.includes("IPv6") && !families.includes(undefined);
}

function spellingWarnings(text: string, standard: string, what: string, field: string): string[] {
  if (text === standard) return [];
  const [given, wanted] = [JSON.stringify(text), JSON.stringify(standard)];
  return ambiguityOf(text)
    ? [
        `${field}: non-standard ${what} ${given} will be considered invalid in a future Kubernetes release: use ${wanted}`,
      ]
    : [`${field}: IPv6 ${what} ${given} should be in RFC 5952 canonical format (${wanted})`];
}

export function ipWarnings(text: string, field: string): string[] {
  const ip = parseLegacyIp(text);
  if (!ip) return [];
  return spellingWarnings(text, ip.toString(), "IP address", field);
}

export function cidrWarnings(text: string, field: string): string[] {
  const cidr = parseLegacyCidr(text);
  if (!cidr) return [];
  const network = printCidr(masked(cidr));
  const spelling = spellingWarnings(text, printCidr(cidr), "CIDR value", field);
  if (network === printCidr(cidr)) return spelling;
  const meanings = `it should be either the network "${network}" or the one address "${cidr.address}"`;
  return [
    `${field}: CIDR value "${text}" is ambiguous in this context (${meanings})`,
    ...(ambiguityOf(text) ? spelling : []),
  ];
}

/** For the status of a Service or an Ingress. */
export function balancerWarnings({ status }: { status: { loadBalancer: { ingress?: { ip?: string }[] } } }): string[] {
  const { ingress = [] } = status.loadBalancer;
  return ingress.flatMap(({ ip = "" }, i) => ipWarnings(ip, `status.loadBalancer.ingress[${i}]`));
}
