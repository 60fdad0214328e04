const ALPHABET_AND_PADDING = /^[A-Za-z0-9+/]*={0,2}$/;

/** Padded standard base64 without line breaks or stray bits; `undefined` if Go would not read the text. */
export function canonicalBase64(text: string): string | undefined {
  const joined = text.includes("\n") || text.includes("\r") ? text.replace(/[\r\n]+/g, "") : text;
  if (joined.length % 4 !== 0 || !ALPHABET_AND_PADDING.test(joined)) return undefined;
  if (!joined.endsWith("=")) return joined;
  const last = btoa(atob(joined.slice(-4)));
  return joined.endsWith(last) ? joined : joined.slice(0, -4) + last;
}
