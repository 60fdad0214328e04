import { type Element, INTEGER, Malformed, objectId, partsOf, sequenceIn, tagged } from "./der.ts";
import { algorithmOf, type SigningRequest } from "./x509.ts";

type Scheme = { name: string; hash?: string; namedCurve?: string; saltLength?: number };

const PKCS1 = "RSASSA-PKCS1-v1_5";
const PSS = "1.2.840.113549.1.1.10";
const SCHEMES: Readonly<Record<string, Scheme>> = {
  "1.2.840.113549.1.1.5": { name: PKCS1, hash: "SHA-1" },
  "1.2.840.113549.1.1.11": { name: PKCS1, hash: "SHA-256" },
  "1.2.840.113549.1.1.12": { name: PKCS1, hash: "SHA-384" },
  "1.2.840.113549.1.1.13": { name: PKCS1, hash: "SHA-512" },
  "1.2.840.10045.4.1": { name: "ECDSA", hash: "SHA-1" },
  "1.2.840.10045.4.3.2": { name: "ECDSA", hash: "SHA-256" },
  "1.2.840.10045.4.3.3": { name: "ECDSA", hash: "SHA-384" },
  "1.2.840.10045.4.3.4": { name: "ECDSA", hash: "SHA-512" },
  "1.3.101.112": { name: "Ed25519" },
};
/** By the hash that the parameters name. The salt is as long as the hash. */
const PSS_SCHEMES: Readonly<Record<string, Scheme>> = {
  "2.16.840.1.101.3.4.2.1": { name: "RSA-PSS", hash: "SHA-256", saltLength: 32 },
  "2.16.840.1.101.3.4.2.2": { name: "RSA-PSS", hash: "SHA-384", saltLength: 48 },
  "2.16.840.1.101.3.4.2.3": { name: "RSA-PSS", hash: "SHA-512", saltLength: 64 },
};
/** Kubernetes also takes P-224, which WebCrypto lacks. */
const CURVES: Readonly<Record<string, readonly [name: string, bytes: number]>> = {
  "1.2.840.10045.3.1.7": ["P-256", 32],
  "1.3.132.0.34": ["P-384", 48],
  "1.3.132.0.35": ["P-521", 66],
};

function schemeOf({ signatureAlgorithm: { id, parameters } }: SigningRequest): Scheme {
  const hashOf = ([first]: Element[]): string => algorithmOf(partsOf(first, 0xa0)[0]).id;
  const scheme = id === PSS ? PSS_SCHEMES[hashOf(partsOf(parameters))] : SCHEMES[id];
  if (!scheme) throw new Malformed(`the signature algorithm ${id} is not supported`);
  return scheme;
}

/** WebCrypto wants ECDSA's two numbers side by side, each of the curve's width. */
function fixedWidth(signature: Uint8Array, width: number): Uint8Array {
  const [r, s] = sequenceIn(signature);
  const joined = new Uint8Array(2 * width);
  for (const [i, number] of [r, s].entries()) {
    const { content } = tagged(number, INTEGER);
    const digits = content.subarray(content[0] === 0 ? 1 : 0);
    if (digits.length > width) throw new Malformed("the signature does not fit the key's curve");
    joined.set(digits, (i + 1) * width - digits.length);
  }
  return joined;
}

async function verify(request: SigningRequest): Promise<boolean> {
  const { publicKey, keyAlgorithm, signed, signature } = request;
  const scheme = schemeOf(request);
  const curve = scheme.name === "ECDSA" ? CURVES[objectId(keyAlgorithm.parameters)] : undefined;
  if (scheme.name === "ECDSA" && !curve) throw new Malformed("the key's curve is not supported");
  const key = await crypto.subtle.importKey("spki", publicKey, { ...scheme, namedCurve: curve?.[0] }, false, [
    "verify",
  ]);
  return crypto.subtle.verify(scheme, key, curve ? fixedWidth(signature, curve[1]) : signature, signed);
}

/** Why the request does not prove that its maker holds the key, if it does not. */
export async function signatureFault(request: SigningRequest): Promise<string | undefined> {
  try {
    return (await verify(request)) ? undefined : "the signature does not match the request";
  } catch (error) {
    if (error instanceof Malformed || error instanceof DOMException) return error.message;
    throw error;
  }
}
