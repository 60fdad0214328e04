import { LRUCache } from "lru-cache";
import { deriveKeyBytes } from "../../machinery/derived-keys.ts";
import type { SecretId } from "../../machinery/trust.ts";
import type { ServerSecrets } from "../platform/secrets.ts";

const NONCE_BYTES = 12;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

async function decryptWith(key: CryptoKey, encrypted: string): Promise<string | undefined> {
  try {
    const bytes = Uint8Array.fromBase64(encrypted);
    const algorithm = { name: "AES-GCM", iv: bytes.subarray(0, NONCE_BYTES) };
    return decoder.decode(await crypto.subtle.decrypt(algorithm, key, bytes.subarray(NONCE_BYTES)));
  } catch {
    return undefined;
  }
}

/** AES-256-GCM under a key for each tenant and secret. The result is base64 of the nonce, and then of the ciphertext. */
export class Encryption {
  readonly #secrets: ServerSecrets;
  readonly #keys = new LRUCache<string, CryptoKey>({ max: 1000 });

  constructor(secrets: ServerSecrets) {
    this.#secrets = secrets;
  }

  async encrypt(secret: SecretId, tenantId: string, text: string): Promise<string> {
    const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
    const key = await this.#keyFor(secret, tenantId);
    const encrypted = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, encoder.encode(text));
    return iv.toBase64() + new Uint8Array(encrypted).toBase64();
  }

  /** The result does not name its secret: only the right one passes GCM's check. Gives nothing if none does. */
  async decrypt(
    likeliest: SecretId,
    tenantId: string,
    encrypted: string,
  ): Promise<{ text: string; secret: SecretId } | undefined> {
    for (const secret of new Set([likeliest, ...this.#secrets.ids()])) {
      const text = await decryptWith(await this.#keyFor(secret, tenantId), encrypted);
      if (text !== undefined) return { text, secret };
    }
    return undefined;
  }

  async #keyFor(secret: SecretId, tenantId: string): Promise<CryptoKey> {
    const known = this.#keys.get(`${secret} ${tenantId}`);
    if (known) return known;
    const bytes = await deriveKeyBytes(await this.#secrets.get(secret), `sealing ${tenantId}`);
    const key = await crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]);
    this.#keys.set(`${secret} ${tenantId}`, key);
    return key;
  }
}
