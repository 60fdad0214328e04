import { parseGoDuration } from "./duration.ts";
import type { TextRule } from "./field-errors.ts";

type CronField = { readonly least: number; readonly most: number; readonly names?: string };

/** Minute, hour, day of the month, month and day of the week. */
const FIELDS: readonly CronField[] = [
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec" },
  { least: 0, most: 6, names: "sun mon tue wed thu fri sat" },
];
const DESCRIPTORS: ReadonlyMap<string, string> = new Map([
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
  ["@monthly", "0 0 1 * *"],
  ["@weekly", "0 0 * * 0"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@hourly", "0 * * * *"],
]);
const EVERY = "@every ";
/** The zones of the IANA database with three letters. JavaScript knows more, such as `PST`. */
const SHORT_ZONES = /^(?:CET|EET|EST|GMT|HST|MET|MST|PRC|ROC|ROK|UCT|UTC|WET)$/;

/** The milliseconds of a schedule such as `@every 5m`. */
export function intervalOf(text: string): number | undefined {
  const nanos = text.startsWith(EVERY) ? parseGoDuration(text.slice(EVERY.length)) : undefined;
  return nanos === undefined ? undefined : Number(nanos / 1_000_000n);
}

function numberIn(text: string, { least, names }: CronField): number {
  const position = names?.split(" ").indexOf(text.toLowerCase()) ?? -1;
  return position >= 0 ? least + position : /^\+?\d{1,18}$/.test(text) ? Number(text) : Number.NaN;
}

function rangeFault(expression: string, field: CronField): string | undefined {
  const [range = "", step = "1", ...moreSteps] = expression.split("/");
  const [from = "", to = from, ...moreBounds] = range.split("-");
  if (moreSteps.length) return "too many slashes";
  if (!(numberIn(step, { least: 0, most: 0 }) > 0)) return "step of range should be a positive number";
  if (from === "*" || from === "?") return undefined;
  if (moreBounds.length) return "too many hyphens";
  const [start, end] = [numberIn(from, field), numberIn(to, field)];
  if (Number.isNaN(start + end)) return "failed to parse int";
  if (start < field.least) return `beginning of range (${start}) below minimum (${field.least})`;
  if (end > field.most) return `end of range (${end}) above maximum (${field.most})`;
  return start > end ? `beginning of range (${start}) beyond end of range (${end})` : undefined;
}

/** Five fields, a descriptor such as `@daily`, or `@every` and a duration. */
export const cronSchedule: TextRule = (text) => {
  if (text.startsWith("@"))
    return DESCRIPTORS.has(text) || intervalOf(text) !== undefined ? [] : [`unrecognized descriptor: ${text}`];
  const parts = text.trim().split(/\s+/);
  if (parts.length !== FIELDS.length) return [`expected exactly 5 fields, found ${parts.length}`];
  for (const [i, field] of FIELDS.entries()) {
    for (const expression of parts[i]?.split(",") ?? []) {
      const fault = expression && rangeFault(expression, field);
      if (fault) return [`${fault}: ${expression}`];
    }
  }
  return [];
};

function valuesIn(list: string, field: CronField): Set<number> | undefined {
  const values = new Set<number>();
  for (const expression of list.split(",").filter(Boolean)) {
    const [range = "", step] = expression.split("/");
    const [from = "", to] = range.split("-");
    const isAny = from === "*" || from === "?";
    if (isAny && Number(step ?? 1) === 1) return undefined;
    const first = isAny ? field.least : numberIn(from, field);
    // A step after a single value runs to the end of the field.
    const last = isAny || (step && !to) ? field.most : numberIn(to ?? from, field);
    for (let value = first; value <= last; value += Number(step ?? 1)) values.add(value);
  }
  return values;
}

/** The values that each field of a valid schedule allows. A field that allows any has no set. */
export function valuesOf(schedule: string): (Set<number> | undefined)[] {
  const parts = (DESCRIPTORS.get(schedule) ?? schedule).trim().split(/\s+/);
  return FIELDS.map((field, index) => valuesIn(parts[index] ?? "", field));
}

function isZone(name: string): boolean {
  if (!/^[A-Z][\w+-]{0,13}(?:\/[A-Z][\w+-]{0,13}){0,2}$/.test(name) || name.startsWith("SystemV/")) return false;
  if (/^\w{3}$/.test(name)) return SHORT_ZONES.test(name);
  try {
    // JavaScript ignores the case of a name, and Kubernetes does not.
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions();
    return timeZone === name || timeZone.toLowerCase() !== name.toLowerCase();
  } catch {
    return false;
  }
}

/** A name from the IANA time zone database. */
export const timeZoneName: TextRule = (text) => (isZone(text) ? [] : [`unknown time zone ${text}`]);
