import {
  createHash,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  sign,
  X509Certificate,
} from "node:crypto";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import * as der from "./der.ts";

/** Both in PEM. */
export type KeyPair = { readonly cert: string; readonly key: string };

const DAY_MS = 86_400_000;
const AUTHORITY_DAYS = 20 * 365;
/** The longest that Apple's systems accept. */
const LEAF_DAYS = 824;

const OID = {
  commonName: "2.5.4.3",
  ecdsaWithSha256: "1.2.840.10045.4.3.2",
  subjectKeyId: "2.5.29.14",
  keyUsage: "2.5.29.15",
  subjectAltName: "2.5.29.17",
  basicConstraints: "2.5.29.19",
  authorityKeyId: "2.5.29.35",
  extendedKeyUsage: "2.5.29.37",
  serverAuth: "1.3.6.1.5.5.7.3.1",
  clientAuth: "1.3.6.1.5.5.7.3.2",
};

/** Without a `parent`, it is a root. */
export function createAuthority(commonName: string, parent?: KeyPair): KeyPair {
  const signsCertificates = der.bitString(Buffer.of(0b0000_0100), 2);
  return issue(commonName, AUTHORITY_DAYS, parent, [
    extension(OID.basicConstraints, der.sequence(der.TRUE), "critical"),
    extension(OID.keyUsage, signsCertificates, "critical"),
  ]);
}

/** `hosts` are DNS names and IP addresses. */
export function issueServerCertificate(authority: KeyPair, hosts: readonly string[]): KeyPair {
  const names = hosts.map((host) =>
    isIP(host) ? der.tagged(0x87, Buffer.from(ipaddr.parse(host).toByteArray())) : der.tagged(0x82, Buffer.from(host)),
  );
  const alternatives = extension(OID.subjectAltName, der.sequence(...names));
  return issue("edgeplane", LEAF_DAYS, authority, [...leafUsage(OID.serverAuth), alternatives]);
}

export function issueClientCertificate(authority: KeyPair, commonName: string): KeyPair {
  return issue(commonName, LEAF_DAYS, authority, leafUsage(OID.clientAuth));
}

function leafUsage(purpose: string): Buffer[] {
  const signsData = der.bitString(Buffer.of(0b1000_0000), 7);
  return [
    extension(OID.keyUsage, signsData, "critical"),
    extension(OID.extendedKeyUsage, der.sequence(der.objectId(purpose))),
  ];
}

/** Without an authority, the certificate signs itself. */
function issue(commonName: string, days: number, authority: KeyPair | undefined, extensions: Buffer[]): KeyPair {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const key = privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const signingKey = authority?.key ?? key;
  const issuer = authority ? new X509Certificate(authority.cert).subject.replace("CN=", "") : commonName;
  const algorithm = der.sequence(der.objectId(OID.ecdsaWithSha256));
  const keyIds = [
    extension(OID.subjectKeyId, der.octetString(keyId(publicKey))),
    extension(OID.authorityKeyId, der.sequence(der.tagged(0x80, keyId(createPublicKey(signingKey))))),
  ];
  const version3 = der.tagged(0xa0, der.integer(Buffer.of(2)));
  const serialNumber = der.integer(Buffer.concat([Buffer.of(1), randomBytes(16)]));
  // Valid since yesterday, for clients whose clocks are behind.
  const validity = [-1, days].map((offset) => der.time(new Date(Date.now() + offset * DAY_MS)));
  const content = der.sequence(
    version3,
    serialNumber,
    algorithm,
    distinguishedName(issuer),
    der.sequence(...validity),
    distinguishedName(commonName),
    publicKey.export({ type: "spki", format: "der" }),
    der.tagged(0xa3, der.sequence(...extensions, ...keyIds)),
  );
  const signed = der.sequence(content, algorithm, der.bitString(sign("sha256", content, signingKey)));
  return { cert: new X509Certificate(signed).toString(), key };
}

function distinguishedName(commonName: string): Buffer {
  return der.sequence(der.set(der.sequence(der.objectId(OID.commonName), der.utf8String(commonName))));
}

function extension(id: string, value: Buffer, critical?: "critical"): Buffer {
  return der.sequence(der.objectId(id), ...(critical ? [der.TRUE] : []), der.octetString(value));
}

function keyId(publicKey: KeyObject): Buffer {
  return createHash("sha256")
    .update(publicKey.export({ type: "spki", format: "der" }))
    .digest()
    .subarray(0, 20);
}
