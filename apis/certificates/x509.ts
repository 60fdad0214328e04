import {
  BIT_STRING,
  type Element,
  faultsOf,
  INTEGER,
  Malformed,
  objectId,
  partsOf,
  pemBlocks,
  SEQUENCE,
  SET,
  sequenceIn,
  tagged,
} from "./der.ts";

type Algorithm = { readonly id: string; readonly parameters: Element | undefined };

/** A PKCS #10 request. */
export interface SigningRequest {
  readonly organizations: readonly string[];
  /** A SubjectPublicKeyInfo. */
  readonly publicKey: Uint8Array;
  readonly keyAlgorithm: Algorithm;
  readonly signed: Uint8Array;
  readonly signatureAlgorithm: Algorithm;
  readonly signature: Uint8Array;
}

const ORGANIZATION = "2.5.4.10";
const BMP_STRING = 0x1e;
const EXPLICIT_0 = 0xa0;
const TIMES = [0x17, 0x18];

export function algorithmOf(element: Element | undefined): Algorithm {
  const [id, parameters] = partsOf(element);
  return { id: objectId(id), parameters };
}

/** The envelope that requests and certificates share. */
function openSigned(bytes: Uint8Array): { body: Element; algorithm: Algorithm; signature: Uint8Array } {
  const [body, algorithm, signature] = sequenceIn(bytes);
  return {
    body: tagged(body, SEQUENCE),
    algorithm: algorithmOf(algorithm),
    signature: tagged(signature, BIT_STRING).content.subarray(1),
  };
}

function keyAlgorithmOf(publicKey: Element | undefined): Algorithm {
  const [algorithm, bits] = partsOf(publicKey);
  tagged(bits, BIT_STRING);
  return algorithmOf(algorithm);
}

/** A signer reads every encoding of a name, so none may hide an organization. */
function textOf({ tag, content }: Element): string {
  if (tag !== BMP_STRING) return new TextDecoder().decode(content);
  return new TextDecoder("utf-16be").decode(content).replace(/\0$/, "");
}

function organizationsOf(name: Element | undefined): string[] {
  return partsOf(name)
    .flatMap((set) => partsOf(set, SET))
    .flatMap((attribute) => {
      const [type, value] = partsOf(attribute);
      return objectId(type) === ORGANIZATION && value ? textOf(value) : [];
    });
}

/** Reads `spec.request`, without checking its signature. Throws `Malformed`. */
export function parseRequest(base64: string | null): SigningRequest {
  const block = pemBlocks(base64 ?? "").next().value;
  if (block?.label !== "CERTIFICATE REQUEST") throw new Malformed("PEM block type must be CERTIFICATE REQUEST");
  const { body, algorithm, signature } = openSigned(block.bytes);
  const [version, subject, publicKey, attributes] = partsOf(body);
  tagged(version, INTEGER);
  partsOf(attributes, EXPLICIT_0);
  return {
    organizations: organizationsOf(subject),
    publicKey: tagged(publicKey, SEQUENCE).whole,
    keyAlgorithm: keyAlgorithmOf(publicKey),
    signed: body.whole,
    signatureAlgorithm: algorithm,
    signature,
  };
}

function assertCertificate(bytes: Uint8Array): void {
  const parts = partsOf(openSigned(bytes).body);
  const [serial, algorithm, issuer, validity, subject, publicKey] = parts.slice(parts[0]?.tag === EXPLICIT_0 ? 1 : 0);
  tagged(serial, INTEGER);
  algorithmOf(algorithm);
  for (const name of [issuer, subject]) organizationsOf(name);
  if (partsOf(validity).filter(({ tag }) => TIMES.includes(tag)).length !== 2)
    throw new Malformed("x509: malformed validity");
  keyAlgorithmOf(publicKey);
}

/** Throws `Malformed` unless `status.certificate` holds certificates, and no other PEM block. */
export function assertCertificates(base64: string): void {
  const blocks = [...pemBlocks(base64)];
  if (!blocks.length) throw new Malformed("must contain at least one CERTIFICATE PEM block");
  for (const { label, hasHeaders, bytes } of blocks) {
    if (label !== "CERTIFICATE") throw new Malformed(`only CERTIFICATE PEM blocks are allowed, found "${label}"`);
    if (hasHeaders) throw new Malformed("no PEM block headers are permitted");
    assertCertificate(bytes);
  }
}

/** Whether a bundle has a certificate. Other blocks in it are passed over. */
export function holdsCertificate(base64: string): boolean {
  return pemBlocks(base64).some(
    ({ label, hasHeaders, bytes }) =>
      label === "CERTIFICATE" && !hasHeaders && faultsOf(() => assertCertificate(bytes)).length === 0,
  );
}
