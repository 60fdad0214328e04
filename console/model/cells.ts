import { parseSeconds } from "../../machinery/duration.ts";
import { type Json, printJson } from "../../machinery/json.ts";

export type Tone = "good" | "busy" | "bad";

const TONES: readonly (readonly [Tone, RegExp])[] = [
  ["good", /^(Running|Active|Ready|Bound|Available|Complete|Completed|Succeeded|Normal|True)$/],
  ["busy", /^(Pending|Terminating|Suspended|ContainerCreating|SchedulingGated|Unknown|Warning|Init:.*)$/],
  ["bad", /^(Failed|NotReady|Lost|Evicted|OOMKilled|False)$|Err|BackOff$/],
];

export function cellText(cell: Json | undefined): string {
  if (cell === null || cell === undefined) return "";
  return typeof cell === "object" ? printJson(cell) : String(cell);
}

/** Tables tell ages as `2d3h`, which must not sort as text. */
export function cellOrder(cell: Json | undefined): string | number {
  if (typeof cell === "number") return cell;
  const text = cellText(cell);
  const [, years, rest = ""] = /^(?:(\d+)y)?((?:\d+[smhd]){0,2})$/.exec(text) ?? [];
  if (!years && !rest) return text;
  return Number(years ?? 0) * 365 * 86_400 + (parseSeconds(rest) ?? 0);
}

export function toneOf(text: string): Tone | undefined {
  return TONES.find(([, pattern]) => pattern.test(text))?.[0];
}

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}
