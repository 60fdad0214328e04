const ALPHABET_AND_PADDING = /^[A-Za-z0-9+/]*={0,2}$/;

/** Padded standard base64 without line breaks or stray bits; `undefined` if Go would not read the text. */
export function canonicalBase64(text: string): string | undefined {
  const joined = text.includes("\n") || text.includes("\r") ? text.replace(/[\r\n]+/g, "") : text;
  if (joined.length % 4 !== 0 || !ALPHABET_AND_PADDING.test(joined)) return undefined;
  if (!joined.endsWith("=")) return joined;
  const last = btoa(atob(joined.slice(-4)));
  return joined.endsWith(last) ? joined : joined.slice(0, -4) + last;
}

/** How many bytes a padded base64 text holds. */
export function decodedLength(base64: string): number {
  return (base64.length / 4) * 3 - (base64.endsWith("==") ? 2 : Number(base64.endsWith("=")));
}

/** The bytes, or `undefined` if the text is not base64. Padding is optional, and white space is passed over. */
export function decodeBase64(text: string): Uint8Array | undefined {
  try {
    return Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));
  } catch {
    return undefined;
  }
}
