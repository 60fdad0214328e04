import { intervalOf, valuesOf } from "./cron.ts";

/** The times of a schedule, in milliseconds since 1970. An interval is counted from `since`. */
export interface Timetable {
  /** The latest that is after `since` and not after `now`. */
  last(since: number, now: number): number | undefined;
  /** The first after `now`. A day that no year has, such as 30 February, gives none. */
  next(since: number, now: number): number | undefined;
}

const MINUTE_MS = 60_000;
/** A leap day can be eight years from the next. */
const HORIZON_MS = 8 * 366 * 24 * 60 * MINUTE_MS;

/** A Job is named after its minute, so a shorter interval would start no more of them. */
function everyInterval(milliseconds: number): Timetable {
  const interval = Math.max(MINUTE_MS, milliseconds - (milliseconds % 1000));
  const latest = (since: number, now: number): number =>
    since + Math.max(0, Math.floor((now - since) / interval)) * interval;
  return {
    last: (since, now) => (latest(since, now) > since ? latest(since, now) : undefined),
    next: (since, now) => latest(since, now) + interval,
  };
}

/** A date whose UTC fields are what the zone's clocks show at a time. */
function wallClock(timeZone: string): (time: number) => Date {
  const format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  return (time) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    return new Date(time + (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS);
  };
}

function byCalendar(schedule: string, timeZone: string): Timetable {
  const [minutes, hours, days, months, weekdays] = valuesOf(schedule);
  const shownAt = wallClock(timeZone);

  function isDay(date: Date): boolean {
    const isInMonth = days?.has(date.getUTCDate());
    const isInWeek = weekdays?.has(date.getUTCDay());
    // If both are restricted, either will do.
    const isEither = days && weekdays ? isInMonth || isInWeek : (isInMonth ?? isInWeek ?? true);
    return Boolean(isEither) && (months?.has(date.getUTCMonth() + 1) ?? true);
  }

  /** The nearest time from `start` to `end`, forwards or backwards. */
  function search(start: number, end: number, direction: 1 | -1): number | undefined {
    for (let time = start; (end - time) * direction >= 0; ) {
      const date = shownAt(time);
      const [hour, minute] = [date.getUTCHours(), date.getUTCMinutes()];
      const toOtherHour = direction > 0 ? 60 - minute : minute + 1;
      // A day may be short of hours when the clocks change, so its last two are walked through.
      const spareHours = Math.max(0, (direction > 0 ? 23 - hour : hour) - 2);
      if (!isDay(date)) time += direction * (toOtherHour + spareHours * 60) * MINUTE_MS;
      else if (hours && !hours.has(hour)) time += direction * toOtherHour * MINUTE_MS;
      else if (minutes && !minutes.has(minute)) time += direction * MINUTE_MS;
      else return time;
    }
    return undefined;
  }

  const minuteOf = (time: number): number => time - (time % MINUTE_MS);
  return {
    last: (since, now) => search(minuteOf(now), Math.max(since + 1, now - HORIZON_MS), -1),
    next: (_since, now) => search(minuteOf(now) + MINUTE_MS, now + HORIZON_MS, 1),
  };
}

/** `schedule` and `timeZone` must be valid. */
export function timetableOf(schedule: string, timeZone = "UTC"): Timetable {
  const interval = intervalOf(schedule);
  return interval === undefined ? byCalendar(schedule, timeZone) : everyInterval(interval);
}
