import type { JWK } from "jose";
import { LRUCache } from "lru-cache";
import { deriveKeyBytes } from "../../../machinery/derived-keys.ts";
import { ROOT_KEY_ID, rootKey } from "../../../machinery/root-token.ts";

type AccountKey = { readonly privateKey: CryptoKey; readonly publicKey: CryptoKey; readonly jwk: JWK };

export const ACCOUNT_ALGORITHM = "ES256";
const P256 = { name: "ECDSA", namedCurve: "P-256" };
/** PKCS #8 for a P-256 key, up to its 32 private bytes. The public half is optional there: importing computes it. */
const PKCS8_HEAD = "3041020100301306072a8648ce3d020106082a8648ce3d030107042730250201010420";

/** The keys that sign tokens. Being derived from the server's secret, they cost a tenant nothing and are in no store. */
export class SigningKeys {
  readonly #secret: string;
  readonly #accountKeys = new LRUCache<string, AccountKey>({ max: 500 });

  constructor(secret: string) {
    this.#secret = secret;
  }

  /** Signs edgeplane's own tokens, which nobody else has to verify. */
  userKey(tenantId: string, keyId: string): Promise<Uint8Array> {
    if (keyId === ROOT_KEY_ID) return rootKey(this.#secret);
    return deriveKeyBytes(this.#secret, `user tokens ${tenantId} ${keyId}`);
  }

  /** Signs ServiceAccount tokens, and what the server asserts to others in a tenant's name. */
  async accountKey(tenantId: string, keyId: string): Promise<AccountKey> {
    const purpose = `account tokens ${tenantId} ${keyId}`;
    const key = this.#accountKeys.get(purpose) ?? (await keyPairOf(await deriveKeyBytes(this.#secret, purpose), keyId));
    this.#accountKeys.set(purpose, key);
    return key;
  }
}

async function keyPairOf([first = 0, ...rest]: Uint8Array, kid: string): Promise<AccountKey> {
  // Without its top bit, the number is below the order of the curve.
  const pkcs8 = Uint8Array.of(...Uint8Array.fromHex(PKCS8_HEAD), first & 0x7f, ...rest);
  const privateKey = await crypto.subtle.importKey("pkcs8", pkcs8, P256, true, ["sign"]);
  const { kty, crv, x, y } = (await crypto.subtle.exportKey("jwk", privateKey)) as JsonWebKey;
  const publicKey = await crypto.subtle.importKey("jwk", { kty, crv, x, y }, P256, true, ["verify"]);
  return { privateKey, publicKey, jwk: { use: "sig", kty, kid, alg: ACCOUNT_ALGORITHM, crv, x, y } };
}
