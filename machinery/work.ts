// Cloudflare's clock stands still while code runs, so work is counted instead. As with a clock, there is one count for
// the thread, and only the difference between two readings means anything.

/** The counter of a tenant's work, in milliseconds. Part of the stored format. */
export const WORK_SERIES = "work";

/** In an array, since a variable would box each new fraction. */
const microseconds = new Float64Array(1);

/** Notes work that is being done, as an estimate of its CPU time. */
export function countWork(estimate: number): void {
  microseconds[0] = workSoFar() + estimate;
}

export function workSoFar(): number {
  return microseconds[0] ?? 0;
}

export type Size = { values: number; characters: number };

function measure(value: unknown, size: Size): void {
  size.values++;
  if (typeof value === "string") size.characters += value.length;
  else if (Array.isArray(value)) for (const item of value) measure(item, size);
  else if (typeof value === "object" && value !== null) {
    for (const key in value) {
      size.values++;
      size.characters += key.length;
      measure(value[key as keyof object], size);
    }
  }
}

/** Keys count as values. */
export function sizeOf(value: unknown): Size {
  const size = { values: 0, characters: 0 };
  measure(value, size);
  return size;
}

/** The bytes that an object takes on its way through a write, with its copies and its text. */
export function footprintOf({ values, characters }: Size): number {
  return 150 * values + 6 * characters;
}

/** The microseconds that it takes to go over an object once, as in decoding, checking or printing it. */
export function passOver({ values, characters }: Size): number {
  return values / 2 + characters / 400;
}
