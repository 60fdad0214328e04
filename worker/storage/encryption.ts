import { LRUCache } from "lru-cache";
import { deriveKeyBytes } from "../../machinery/derived-keys.ts";
import { internalError } from "../../machinery/status.ts";

const NONCE_BYTES = 12;
const keys = new LRUCache<string, CryptoKey>({ max: 1000 });
const encoder = new TextEncoder();
const decoder = new TextDecoder();

async function keyFor(secret: string, tenantId: string): Promise<CryptoKey> {
  const known = keys.get(tenantId);
  if (known) return known;
  const bytes = await deriveKeyBytes(secret, `sealing ${tenantId}`);
  const key = await crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]);
  keys.set(tenantId, key);
  return key;
}

/** Encrypts text under the tenant's own key: AES-256-GCM, as base64 of the nonce and then of the ciphertext. */
export async function seal(secret: string, tenantId: string, text: string): Promise<string> {
  const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const sealed = await crypto.subtle.encrypt(
    { name: "AES-GCM", iv },
    await keyFor(secret, tenantId),
    encoder.encode(text),
  );
  return iv.toBase64() + new Uint8Array(sealed).toBase64();
}

export async function unseal(secret: string, tenantId: string, sealed: string): Promise<string> {
  const bytes = Uint8Array.fromBase64(sealed);
  const algorithm = { name: "AES-GCM", iv: bytes.subarray(0, NONCE_BYTES) };
  const text = await crypto.subtle
    .decrypt(algorithm, await keyFor(secret, tenantId), bytes.subarray(NONCE_BYTES))
    .catch(() => {
      throw internalError("stored data does not decrypt: EDGEPLANE_SECRET is not the one that it was written under");
    });
  return decoder.decode(text);
}
