import type { Json } from "./json.ts";
import type { KubeObject } from "./object.ts";

/** One column of what `kubectl get` prints. */
export interface Column<T = KubeObject> {
  readonly name: string;
  readonly type: string;
  readonly format: string;
  readonly description: string;
  /** 0 always shows; 1 shows with `-o wide`. */
  readonly priority: number;
  cell(object: T, now: number): Json;
}

export type ColumnOptions = Partial<Pick<Column, "type" | "format" | "description" | "priority">>;

export function column<T>(name: string, cell: (object: T, now: number) => Json, options?: ColumnOptions): Column<T> {
  return {
    name,
    type: "string",
    format: "",
    description: `The object's ${name.toLowerCase()}.`,
    priority: 0,
    cell,
    ...options,
  };
}

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const YEAR = 365 * DAY;
/** What a Go duration holds: 292 years. */
const MAX_DURATION_MS = 2 ** 63 / 1e6;
const UNITS = { s: 1, m: MINUTE, h: HOUR, d: DAY, y: YEAR };
type Unit = keyof typeof UNITS;

/** Below how many seconds a duration is told in which units. */
const PRECISION: readonly (readonly [below: number, major: Unit, minor?: Unit])[] = [
  [2 * MINUTE, "s"],
  [10 * MINUTE, "m", "s"],
  [3 * HOUR, "m"],
  [8 * HOUR, "h", "m"],
  [2 * DAY, "h"],
  [8 * DAY, "d", "h"],
  [2 * YEAR, "d"],
  [8 * YEAR, "y", "d"],
];

/** A duration to two or three figures, as kubectl shows ages. */
export function humanDuration(milliseconds: number): string {
  const seconds = Math.trunc(milliseconds / 1000);
  if (seconds <= 0) return seconds < -1 ? "<invalid>" : "0s";
  const [, major, minor] = PRECISION.find(([below]) => seconds < below) ?? [0, "y"];
  const rest = minor ? Math.floor((seconds % UNITS[major]) / UNITS[minor]) : 0;
  return `${Math.floor(seconds / UNITS[major])}${major}${rest ? `${rest}${minor}` : ""}`;
}

export function since(time: string | null | undefined, now: number): string {
  return time ? humanDuration(Math.min(now - Date.parse(time), MAX_DURATION_MS)) : "<unknown>";
}

export const nameColumn: Column = column("Name", ({ metadata }) => metadata.name ?? "", { format: "name" });

export const age: Column = column("Age", ({ metadata }, now) => since(metadata.creationTimestamp, now));

/** What a kind without columns of its own shows after its name. */
export const createdAt: Column = column(
  "Created At",
  ({ metadata }) => metadata.creationTimestamp ?? "0001-01-01T00:00:00Z",
  {
    type: "date",
  },
);
