import { type Json, printJson } from "../../machinery/json.ts";

export type Tone = "good" | "busy" | "bad";

const SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, y: 31_536_000 };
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
  if (!/^(\d+[smhdy]){1,2}$/.test(text)) return text;
  return [...text.matchAll(/(\d+)(\D)/g)].reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS[unit] ?? 0),
    0,
  );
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
