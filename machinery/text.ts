const utf8 = new TextEncoder();

/** In UTF-8, as Kubernetes measures. */
export function byteLength(text: string): number {
  return utf8.encode(text).length;
}

/** By code unit, whatever the locale. */
export function compareTexts(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
