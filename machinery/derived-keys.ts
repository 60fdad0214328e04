const utf8 = new TextEncoder();

/** 32 bytes for one purpose. A Worker has few secrets, so every key derives from the one that the operator sets. */
export async function deriveKeyBytes(secret: string, purpose: string): Promise<Uint8Array<ArrayBuffer>> {
  const material = await crypto.subtle.importKey("raw", utf8.encode(secret), "HKDF", false, ["deriveBits"]);
  const parameters = { name: "HKDF", hash: "SHA-256", salt: utf8.encode("edgeplane"), info: utf8.encode(purpose) };
  return new Uint8Array(await crypto.subtle.deriveBits(parameters, material, 256));
}
