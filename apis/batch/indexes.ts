export type Interval = readonly [first: number, last: number];

/** Reads a set of a Job's indexes such as `1,3-5`, which must rise and stay below `completions`. */
export function parseIndexes(text: string | undefined, completions: number): Interval[] | undefined {
  const intervals: Interval[] = [];
  for (const part of text ? text.split(",") : []) {
    const [, from, to] = /^\+?(\d+)(?:-\+?(\d+))?$/.exec(part) ?? [];
    const [first, last] = [Number(from), Number(to ?? from)];
    const isRising = first > (intervals.at(-1)?.[1] ?? -1) && (to === undefined || last > first);
    if (!isRising || last >= completions) return undefined;
    intervals.push([first, last]);
  }
  return intervals;
}

export function countIndexes(intervals: readonly Interval[]): number {
  return intervals.reduce((sum, [first, last]) => sum + last - first + 1, 0);
}

export function overlap(a: readonly Interval[], b: readonly Interval[]): boolean {
  const sorted = [...a, ...b].sort(([one], [other]) => one - other);
  return sorted.some(([first], i) => first <= (sorted[i - 1]?.[1] ?? -1));
}

export const INDEXES_FORMAT = "must be rising indexes and intervals below the number of completions, such as 1,3-5";
