// What the worker's outbound module shares with the launcher's carrier, which makes the calls that need private trust.
import { containsIp, parseCidr, parseLegacyIp } from "./ip.ts";

export type OutboundFault = "refused" | "unmapped" | "unreachable" | "timeout" | "too-large" | "redirect";

/** A call to a tenant's URL that brought no answer to use. */
export class OutboundError extends Error {
  override readonly name = "OutboundError";
  readonly fault: OutboundFault;

  constructor(fault: OutboundFault, message: string) {
    super(message);
    this.fault = fault;
  }
}

/** On a request to the carrier: a `Carriage`, as percent-encoded JSON. The rest of the request is passed on. */
export const CARRIAGE_HEADER = "edgeplane-carriage";
/** On the carrier's own answer: an `OutboundFault`. The body is the message. */
export const FAULT_HEADER = "edgeplane-fault";

export interface Carriage {
  readonly url: string;
  readonly allowPrivateAddresses: boolean;
  /** PEM in base64, as the API holds it. */
  readonly caBundle?: string;
  /** The name that the certificate must have, if not the URL's host. */
  readonly serverName?: string;
  readonly insecureSkipTlsVerify?: boolean;
  /** The common name of the client certificate to present. */
  readonly clientName?: string;
  /** What that client vouches for. Each value gets a line of its own, which `Headers` cannot give it. */
  readonly identityHeaders?: Readonly<Record<string, readonly string[]>>;
}

/** Each tenant has its own, so that an aggregated server can refuse the users that another tenant vouches for. */
export function frontProxyName(tenant: string): string {
  return `front-proxy:${tenant}`;
}

/** Whether an IP address is routed on the internet. Anything that is not an address is not. */
export function isPublicAddress(address: string): boolean {
  const ip = parseLegacyIp(address);
  if (ip?.range() !== "unicast") return false;
  const globalUnicast = parseCidr("2000::/3");
  return ip.kind() === "ipv4" || (globalUnicast !== undefined && containsIp(globalUnicast, ip));
}

export function privateAddressRefusal(host: string): OutboundError {
  return new OutboundError("refused", `${host} is a loopback or private address, which the operator does not allow`);
}

/** The URL's host if it is an IP address. `URL` has already turned every other spelling into the usual one. */
export function addressOf({ hostname }: URL): string | undefined {
  if (hostname.startsWith("[")) return hostname.slice(1, -1);
  return /^[\d.]+$/.test(hostname) ? hostname : undefined;
}

export interface ServiceReference {
  readonly namespace: string;
  readonly name: string;
  /** 443 unless given. */
  readonly port?: number;
  /** May end in a query. */
  readonly path?: string;
}
