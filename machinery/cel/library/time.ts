import { LRUCache } from "lru-cache";
import { MAX_DURATION_LENGTH, parseGoDuration } from "../../duration.ts";
import type { Budget } from "../budget.ts";
import { fail } from "../errors.ts";
import { func, method, type Overload } from "../overloads.ts";
import { INT, STRING } from "../types.ts";
import { Boxed, checkedInt, DURATION, TIMESTAMP } from "../values.ts";

type Nanos = Boxed<bigint>;

const MILLISECOND = 1_000_000n;
const SECOND = 1000n * MILLISECOND;
const HOUR = 3600n * SECOND;
const DAY_MILLISECONDS = 86_400_000;
/** The years 1 to 9999. */
const FIRST_SECOND = -62_135_596_800n;
const LAST_SECOND = 253_402_300_799n;

/** Schemas also allow these, and any word that starts with the long ones. */
const LOOSE_UNITS = [
  [/^(?:ns$|nano)/, 1n],
  [/^(?:[uµ]s$|micro)/, 1000n],
  [/^(?:ms$|milli)/, MILLISECOND],
  [/^(?:s$|sec)/, SECOND],
  [/^(?:m$|min)/, 60n * SECOND],
  [/^(?:hr?$|hour)/, HOUR],
  [/^(?:d$|day)/, 24n * HOUR],
  [/^(?:wk?$|week)/, 168n * HOUR],
] as const;
const RFC_3339 = /^(\d{4}-\d\d-\d\d)T((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:[.,](\d+))?(Z|[-+]\d\d:\d\d)$/;

function floorDivide(a: bigint, b: bigint): bigint {
  return a / b - (a % b < 0n ? 1n : 0n);
}

function duration(nanos: bigint): Nanos {
  return DURATION.of(checkedInt(nanos));
}

/** A timestamp prints with the offset that it was written with. Nothing else depends on that. */
class Moment extends Boxed<bigint> {
  readonly zone: string;

  constructor(nanos: bigint, zone: string) {
    super(TIMESTAMP, nanos);
    this.zone = zone;
  }
}

function zoneOf(moment: Nanos): string {
  return moment instanceof Moment && !moment.zone.endsWith("00:00") ? moment.zone : "Z";
}

function timestamp(nanos: bigint, zone = "Z"): Nanos {
  const seconds = floorDivide(nanos, SECOND);
  return seconds >= FIRST_SECOND && seconds <= LAST_SECOND ? new Moment(nanos, zone) : fail("timestamp overflow");
}

export function parseDuration(text: string): Nanos {
  return DURATION.of(
    parseGoDuration(text) ?? fail("type conversion error from 'string' to 'google.protobuf.Duration'"),
  );
}

/** A value of the format `duration`, such as `1h30m` or `3 days`. */
export function parseLooseDuration(text: string): Nanos {
  if (text.length > MAX_DURATION_LENGTH) fail("Invalid duration: too long");
  const exact = parseGoDuration(text);
  if (exact !== undefined) return DURATION.of(exact);
  let nanos = 0n;
  for (const [, count = "", word = ""] of text.toLowerCase().matchAll(/(\d+)\s*([a-zµ]+)/g))
    nanos += BigInt(count) * (LOOSE_UNITS.find(([pattern]) => pattern.test(word))?.[1] ?? 0n);
  return duration(nanos);
}

export function parseTimestamp(text: string): Nanos {
  const [, date = "", clock, fraction = "", zone] = RFC_3339.exec(text) ?? [];
  const milliseconds = Date.parse(`${date}T${clock}${zone}`);
  // A day past the end of its month rolls over, and so prints differently.
  if (Number.isNaN(milliseconds) || !new Date(date).toJSON()?.startsWith(date))
    fail("type conversion error from 'string' to 'google.protobuf.Timestamp'");
  return timestamp(BigInt(milliseconds) * MILLISECOND + BigInt(fraction.slice(0, 9).padEnd(9, "0")), zone);
}

function printFraction(nanos: bigint): string {
  return nanos ? `.${String(nanos).padStart(9, "0").replace(/0+$/, "")}` : "";
}

export function printTimestamp(moment: Nanos): string {
  const seconds = floorDivide(moment.value, SECOND);
  const zone = zoneOf(moment);
  const local = new Date(Number(seconds) * 1000 - Date.parse(`1970-01-01T00:00:00${zone}`));
  return local.toISOString().slice(0, -5) + printFraction(moment.value - seconds * SECOND) + zone;
}

export function printDuration({ value }: Nanos): string {
  const size = value < 0n ? -value : value;
  return `${value < 0n ? "-" : ""}${size / SECOND}${printFraction(size % SECOND)}s`;
}

let zones: LRUCache<string, Intl.DateTimeFormat> | undefined;

function zoneNamed(timeZone: string, budget: Budget): Intl.DateTimeFormat {
  zones ??= new LRUCache({ max: 32 });
  const known = zones.get(timeZone);
  if (known) return known;
  budget.step(20_000);
  try {
    const zone = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
    zones.set(timeZone, zone);
    return zone;
  } catch {
    return fail(`unknown time zone ${timeZone}`);
  }
}

/** How many milliseconds a zone, given by name or as `+01:00`, is ahead of UTC at a moment. */
function zoneOffset(zone: string, at: number, budget: Budget): number {
  if (zone === "" || zone === "UTC" || zone === "Local") return 0;
  budget.step(200);
  const offset = zone.includes(":") ? zone : zoneNamed(zone, budget).format(at).replace(/.*GMT/, "") || "0:0";
  const [, sign, hours, minutes, seconds = 0] =
    /^([-+]?)(\d{1,2}):(\d{1,2})(?::(\d\d))?$/.exec(offset) ?? fail(`invalid time zone offset ${zone}`);
  return (sign === "-" ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

function calendar(name: string, read: (date: Date) => number): Overload[] {
  const inZone = ({ value }: Nanos, zone: string, budget: Budget): bigint => {
    const at = Number(floorDivide(value, MILLISECOND));
    return BigInt(read(new Date(at + zoneOffset(zone, at, budget))));
  };
  return [
    method(name, [TIMESTAMP], INT, (moment, budget) => inZone(moment, "UTC", budget), { steps: 20 }),
    method(name, [TIMESTAMP, STRING], INT, inZone),
  ];
}

export function time(): Overload[] {
  const slow = { steps: 100 };
  return [
    func("duration", [DURATION], DURATION, (value) => value),
    func("duration", [STRING], DURATION, (text, budget) => {
      budget.step(20 * text.length);
      return parseDuration(text);
    }),
    func("timestamp", [TIMESTAMP], TIMESTAMP, (value) => value),
    func("timestamp", [STRING], TIMESTAMP, parseTimestamp, slow),
    func("timestamp", [INT], TIMESTAMP, (seconds) => timestamp(seconds * SECOND)),
    func("int", [TIMESTAMP], INT, ({ value }) => floorDivide(value, SECOND)),
    func("int", [DURATION], INT, ({ value }) => value),
    func("string", [TIMESTAMP], STRING, printTimestamp, slow),
    func("string", [DURATION], STRING, printDuration, slow),
    func("_+_", [DURATION, DURATION], DURATION, (a, b) => duration(a.value + b.value)),
    func("_+_", [TIMESTAMP, DURATION], TIMESTAMP, (a, b) => timestamp(a.value + b.value, zoneOf(a))),
    func("_+_", [DURATION, TIMESTAMP], TIMESTAMP, (a, b) => timestamp(a.value + b.value, zoneOf(b))),
    func("_-_", [DURATION, DURATION], DURATION, (a, b) => duration(a.value - b.value)),
    func("_-_", [TIMESTAMP, TIMESTAMP], DURATION, (a, b) => duration(a.value - b.value)),
    func("_-_", [TIMESTAMP, DURATION], TIMESTAMP, (a, b) => timestamp(a.value - b.value, zoneOf(a))),
    method("getHours", [DURATION], INT, ({ value }) => value / HOUR),
    method("getMinutes", [DURATION], INT, ({ value }) => value / (60n * SECOND)),
    method("getSeconds", [DURATION], INT, ({ value }) => value / SECOND),
    method("getMilliseconds", [DURATION], INT, ({ value }) => value / MILLISECOND),
    ...calendar("getFullYear", (date) => date.getUTCFullYear()),
    ...calendar("getMonth", (date) => date.getUTCMonth()),
    ...calendar("getDayOfYear", (date) => (date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_MILLISECONDS),
    ...calendar("getDayOfMonth", (date) => date.getUTCDate() - 1),
    ...calendar("getDate", (date) => date.getUTCDate()),
    ...calendar("getDayOfWeek", (date) => date.getUTCDay()),
    ...calendar("getHours", (date) => date.getUTCHours()),
    ...calendar("getMinutes", (date) => date.getUTCMinutes()),
    ...calendar("getSeconds", (date) => date.getUTCSeconds()),
    ...calendar("getMilliseconds", (date) => date.getUTCMilliseconds()),
  ];
}
