import { LRUCache } from "lru-cache";
import { deriveKeyBytes } from "../../machinery/derived-keys.ts";
import { internalError } from "../../machinery/status.ts";

const NONCE_BYTES = 12;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** AES-256-GCM under a key for each tenant. The result is base64 of the nonce, and then of the ciphertext. */
export class Encryption {
  readonly #secret: string;
  readonly #keys = new LRUCache<string, CryptoKey>({ max: 1000 });

  constructor(secret: string) {
    this.#secret = secret;
  }

  async encrypt(tenantId: string, text: string): Promise<string> {
    const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
    const key = await this.#keyFor(tenantId);
    const encrypted = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, encoder.encode(text));
    return iv.toBase64() + new Uint8Array(encrypted).toBase64();
  }

  async decrypt(tenantId: string, encrypted: string): Promise<string> {
    const bytes = Uint8Array.fromBase64(encrypted);
    const algorithm = { name: "AES-GCM", iv: bytes.subarray(0, NONCE_BYTES) };
    const text = await crypto.subtle
      .decrypt(algorithm, await this.#keyFor(tenantId), bytes.subarray(NONCE_BYTES))
      .catch(() => {
        throw internalError("stored data does not decrypt: EDGEPLANE_SECRET is not the one that it was written under");
      });
    return decoder.decode(text);
  }

  async #keyFor(tenantId: string): Promise<CryptoKey> {
    const known = this.#keys.get(tenantId);
    if (known) return known;
    const bytes = await deriveKeyBytes(this.#secret, `sealing ${tenantId}`);
    const key = await crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]);
    this.#keys.set(tenantId, key);
    return key;
  }
}
