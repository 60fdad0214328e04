import { expect, test } from "vitest";
import { timetableOf } from "../../machinery/cron-timetable.ts";

const at = (text: string) => Date.parse(`${text}Z`);

test.each([
  ["*/15 * * * *", "UTC", "2027-01-02T05:44:10", "2027-01-02T05:30", "2027-01-02T05:45"],
  ["* * * * *", "UTC", "2027-01-02T05:44:00", "2027-01-02T05:44", "2027-01-02T05:45"],
  ["50/5 9-17/4 * * MON-fri", "UTC", "2027-01-02T05:44", "2027-01-01T17:55", "2027-01-04T09:50"],
  ["@weekly", "UTC", "2027-01-02T05:44", "2026-12-27T00:00", "2027-01-03T00:00"],
  ["0 0 13 * fri", "UTC", "2027-01-09T00:00", "2027-01-08T00:00", "2027-01-13T00:00"],
  ["0 0 29 feb ?", "UTC", "2027-01-02T05:44", "2024-02-29T00:00", "2028-02-29T00:00"],
  ["@daily", "Asia/Kathmandu", "2027-01-02T05:44", "2027-01-01T18:15", "2027-01-02T18:15"],
  // The clocks skip this time on 14 March, and the day is an hour short.
  ["30 2 * * *", "America/New_York", "2027-03-14T12:00", "2027-03-13T07:30", "2027-03-15T06:30"],
  ["0 0 15 3 *", "America/New_York", "2027-03-14T05:00", "2026-03-15T04:00", "2027-03-15T04:00"],
  ["@every 90m", "UTC", "2020-01-01T04:00", "2020-01-01T03:00", "2020-01-01T04:30"],
  ["@every -1s", "UTC", "2020-01-01T04:00:30", "2020-01-01T04:00", "2020-01-01T04:01"],
])("%s in %s, around %s", (schedule, zone, now, last, next) => {
  const timetable = timetableOf(schedule, zone);
  const since = at("2020-01-01T00:00");
  expect([timetable.last(since, at(now)), timetable.next(since, at(now))]).toEqual([at(last), at(next)]);
  expect(timetable.last(at(last), at(now))).toBeUndefined();
});

test("a day that no year has never comes", () => {
  const timetable = timetableOf("0 0 30 2 *");
  expect([timetable.last(0, at("2027-01-02T00:00")), timetable.next(0, at("2027-01-02T00:00"))]).toEqual([
    undefined,
    undefined,
  ]);
});
