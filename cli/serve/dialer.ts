import { lookup } from "node:dns";
import type { ClientRequest } from "node:http";
import { Agent, type RequestOptions, request } from "node:https";
import type { LookupFunction } from "node:net";
import { LRUCache } from "lru-cache";
import {
  addressOf,
  type Carriage,
  isPublicAddress,
  OutboundError,
  privateAddressRefusal,
} from "../../machinery/outbound.ts";
import { issueClientCertificate, type KeyPair } from "./x509.ts";

export type Dialer = (carriage: Carriage, options: Pick<RequestOptions, "method" | "headers">) => ClientRequest;

/** Shorter than servers keep an idle connection, so that a call does not meet one that is closing. */
const IDLE_MS = 4000;
const CLIENT_CERTIFICATES = { max: 1000, ttl: 86_400_000 };

/** Judges the very addresses that are then connected to, so a name cannot change its meaning in between. */
const lookUpPublic: LookupFunction = (host, options, done) => {
  lookup(host, { ...options, all: true }, (error, found) => {
    const allowed = error ? [] : found.filter(({ address }) => isPublicAddress(address));
    const [first] = allowed;
    if (!first) done(error ?? privateAddressRefusal(host), []);
    else done(null, options.all ? allowed : first.address, first.family);
  });
};

/** Opens calls over TLS with the trust, the identity and the reach that a carriage names. */
export function createDialer(frontProxyAuthority: KeyPair): Dialer {
  // An agent keeps connections apart by CA, certificate and server name, but not by how the host was looked up.
  const anywhere = new Agent({ keepAlive: true, timeout: IDLE_MS });
  const publicOnly = new Agent({ keepAlive: true, timeout: IDLE_MS, lookup: lookUpPublic });
  const clientCertificates = new LRUCache<string, KeyPair>({
    ...CLIENT_CERTIFICATES,
    memoMethod: (name) => issueClientCertificate(frontProxyAuthority, name),
  });

  return (carriage, options) => {
    const { allowPrivateAddresses, caBundle, serverName, insecureSkipTlsVerify, clientName } = carriage;
    const url = new URL(carriage.url);
    const address = addressOf(url);
    if (address && !allowPrivateAddresses && !isPublicAddress(address)) throw privateAddressRefusal(address);
    return request(url, {
      ...options,
      agent: allowPrivateAddresses ? anywhere : publicOnly,
      rejectUnauthorized: !insecureSkipTlsVerify,
      ...(serverName && { servername: serverName }),
      // As in Kubernetes, any certificate in the bundle is trusted, whether or not it is a root.
      ...(caBundle && { ca: certificatesIn(caBundle), allowPartialTrustChain: true }),
      ...(clientName && clientCertificates.memo(clientName)),
    });
  };
}

function certificatesIn(caBundle: string): string {
  const pem = Buffer.from(caBundle, "base64").toString();
  if (!pem.includes("-----BEGIN CERTIFICATE-----")) {
    throw new OutboundError("refused", "unable to load root certificates: caBundle holds no certificate in PEM");
  }
  return pem;
}
