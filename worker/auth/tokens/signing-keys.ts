import type { JWK } from "jose";
import { LRUCache } from "lru-cache";
import { deriveKeyBytes } from "../../../machinery/derived-keys.ts";
import { ROOT_KEY_ID, rootKey } from "../../../machinery/root-token.ts";
import type { SecretId } from "../../../machinery/trust.ts";
import type { Cluster } from "../../contracts/cluster.ts";
import type { ServerSecrets } from "../../platform/secrets.ts";
import { keyringOf } from "./keyring.ts";

type AccountKey = { readonly privateKey: CryptoKey; readonly publicKey: CryptoKey; readonly jwk: JWK };

export const ACCOUNT_ALGORITHM = "ES256";
const P256 = { name: "ECDSA", namedCurve: "P-256" };
/** PKCS #8 for a P-256 key, up to its 32 private bytes. The public half is optional there: importing computes it. */
const PKCS8_HEAD = "3041020100301306072a8648ce3d020106082a8648ce3d030107042730250201010420";

/** One of a tenant's keys, as one of the server's secrets derives it. */
export type KeyName = { readonly keyId: string; readonly secret: SecretId };

export function currentKey(cluster: Cluster): KeyName {
  return { keyId: keyringOf(cluster).current, secret: cluster.trust.current };
}

/** Outside verifiers cache keys by `kid`, so a key that a later secret derives needs another. */
function kidOf({ trust }: Cluster, { keyId, secret }: KeyName): string {
  return secret === trust.first ? keyId : `${keyId}.${secret}`;
}

export function keyIdIn(kid: string): string {
  return kid.split(".", 1)[0] ?? "";
}

/** The keys that sign tokens. Being derived from the server's secret, they cost a tenant nothing and are in no store. */
export class SigningKeys {
  readonly #secrets: ServerSecrets;
  readonly #accountKeys = new LRUCache<string, AccountKey>({ max: 500 });

  constructor(secrets: ServerSecrets) {
    this.#secrets = secrets;
  }

  /** A key as each trusted secret derives it, the current one first. A former secret may have been taken away. */
  namesOf({ trust }: Cluster, keyId: string): KeyName[] {
    const former = trust.former.filter((secret) => this.#secrets.ids().includes(secret));
    return [trust.current, ...former].map((secret) => ({ keyId, secret }));
  }

  /** Signs edgeplane's own tokens, which nobody else has to verify. */
  async userKey({ identity }: Cluster, { keyId, secret }: KeyName): Promise<Uint8Array> {
    const text = await this.#secrets.get(secret);
    return keyId === ROOT_KEY_ID ? rootKey(text) : deriveKeyBytes(text, `user tokens ${identity} ${keyId}`);
  }

  /** Signs ServiceAccount tokens, and what the server asserts to others in a tenant's name. */
  async accountKey(cluster: Cluster, name = currentKey(cluster)): Promise<AccountKey> {
    const purpose = `account tokens ${cluster.identity} ${name.keyId}`;
    const known = this.#accountKeys.get(`${name.secret} ${purpose}`);
    if (known) return known;
    const bytes = await deriveKeyBytes(await this.#secrets.get(name.secret), purpose);
    const key = await keyPairOf(bytes, kidOf(cluster, name));
    this.#accountKeys.set(`${name.secret} ${purpose}`, key);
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
