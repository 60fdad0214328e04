import { timestamp } from "../object.ts";

/** A moment in seconds since 1970, and microseconds past that. */
type Instant = { readonly seconds: number; readonly micros: number };

const RFC_3339 =
  /^(\d{4})-(\d\d)-(\d\d)T(\d\d?):([0-5]\d):([0-5]\d)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))$/;
/** Canonical, with a day that every month has and a year that is not Go's zero. */
const PLAIN_TIME = /^[12]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\dZ$/;

/** The start of the year 1, which Go takes for "unset". */
const ZERO_SECONDS = -62_135_596_800;
const FIRST_SECOND = -62_167_219_200;
const LAST_SECOND = 253_402_300_799;

/** A MicroTime must have exactly six decimals. A Time may have any, and loses them. */
export function parseInstant(text: string, isMicro: boolean): Instant | undefined {
  const match = RFC_3339.exec(text);
  if (!match) return undefined;
  const [, year, month, day, hour, minute, second, fraction = "", sign, zoneHours = 0, zoneMinutes = 0] = match;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  if (date.getUTCMonth() !== Number(month) - 1 || Number(hour) > 23) return undefined;
  if (isMicro && fraction.length !== 6) return undefined;
  const offset = (sign === "-" ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  const seconds = date.getTime() / 1000 + (Number(hour) * 60 + Number(minute) - offset) * 60 + Number(second);
  return { seconds, micros: isMicro ? Number(fraction) : 0 };
}

/** `null` for the unset time, and `undefined` for one whose year does not have four digits. */
export function printInstant({ seconds, micros }: Instant, isMicro: boolean): string | null | undefined {
  if (seconds === ZERO_SECONDS && micros === 0) return null;
  if (seconds < FIRST_SECOND || seconds > LAST_SECOND) return undefined;
  const whole = timestamp(seconds * 1000);
  return isMicro ? `${whole.slice(0, -1)}.${String(micros).padStart(6, "0")}Z` : whole;
}

/** The same moment in UTC; `undefined` if the text is no time. */
export function canonicalTime(text: string, isMicro: boolean): string | null | undefined {
  if (!isMicro && PLAIN_TIME.test(text)) return text;
  const instant = parseInstant(text, isMicro);
  return instant && printInstant(instant, isMicro);
}
