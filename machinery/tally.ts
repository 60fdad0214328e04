/** A family's name, then the values of its labels, with line breaks between. */
type SeriesKey = string;
/** The sum of what was observed, then how many observations fell into each bucket. Closing zeros are left out. */
export type Series = readonly [key: SeriesKey, figures: readonly number[]];

/** The upper bounds of the buckets, in milliseconds. One more bucket takes the rest. Part of the stored format. */
export const BUCKETS_MS: readonly number[] = [5, 25, 50, 100, 200, 400, 1000, 2000, 5000, 15_000, 30_000, 60_000];

/** Past this, a new series is counted in its family under the one label value `OTHER`. */
export const MAX_SERIES = 1000;
export const OTHER = "other";

/** Counters that only grow, so that those of many isolates can be added up. */
export class Tally {
  readonly #series = new Map<SeriesKey, number[]>();

  constructor(series: Iterable<Series> = []) {
    this.add(series);
  }

  get series(): Series[] {
    return [...this.#series];
  }

  observe(key: SeriesKey, milliseconds = 0): void {
    const figures = this.#figuresOf(key);
    let slot = 1;
    while (milliseconds > (BUCKETS_MS[slot - 1] ?? Number.POSITIVE_INFINITY)) slot++;
    increase(figures, 0, milliseconds);
    increase(figures, slot, 1);
  }

  add(series: Iterable<Series>): void {
    for (const [key, added] of series) {
      const figures = this.#figuresOf(key);
      for (const [slot, amount] of added.entries()) increase(figures, slot, amount);
    }
  }

  #figuresOf(key: SeriesKey): number[] {
    const known = this.#series.get(key);
    if (known) return known;
    const kept = this.#series.size < MAX_SERIES ? key : key.replace(/\n.*/gs, `\n${OTHER}`);
    const figures = this.#series.get(kept) ?? [];
    this.#series.set(kept, figures);
    return figures;
  }
}

function increase(figures: number[], slot: number, amount: number): void {
  while (figures.length < slot) figures.push(0);
  figures[slot] = (figures[slot] ?? 0) + amount;
}
