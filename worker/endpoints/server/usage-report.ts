import { Hono } from "hono";
import { timestamp } from "../../../machinery/object.ts";
import { ROOT_TENANT } from "../../../machinery/root-token.ts";
import { badRequest, noSuchPath } from "../../../machinery/status.ts";
import {
  type Counters,
  countersOf,
  type DayOfUsage,
  dateOf,
  startOf,
  USAGE_PATH,
  type UsageItem,
  type UsageReport,
} from "../../../machinery/usage.ts";
import { lastMark, type Mark, monthsBetween, storedBy, totalsBefore } from "../../usage/account.ts";
import type { AccountStore, Accounts } from "../../usage/account-store.ts";
import type { ApiCall, ApiEnv } from "../request/call.ts";

/** `end` is the first moment after it. Without `start`, it begins with each tenant. */
type Period = { readonly start?: number; readonly end: number; readonly isDaily: boolean };

const PARAMETERS = ["from", "to", "daily", "tenant", "continue", "timeout"];
const DAY_MS = 86_400_000;
const MAX_DAYS = 366;
/** A page has this many accounts, or fewer the more months it has to read for each. */
const RECORDS_PER_PAGE = 500;

function dayOf(query: URLSearchParams, parameter: string): number | undefined {
  const date = query.get(parameter);
  if (date && Number.isNaN(startOf(date))) throw badRequest(`${parameter} must be a date, such as 2026-01-31`);
  return date ? startOf(date) : undefined;
}

function periodOf(query: URLSearchParams, now: number): Period {
  const unknown = [...query.keys()].find((key) => !PARAMETERS.includes(key));
  if (unknown) throw badRequest(`unknown parameter ${JSON.stringify(unknown)}: there are ${PARAMETERS.join(", ")}`);
  const [start, last] = [dayOf(query, "from"), dayOf(query, "to")];
  if (start !== undefined && last !== undefined && last < start) throw badRequest("to must not be before from");
  const end = Math.min((last ?? now) + DAY_MS, now + 1);
  const isDaily = query.get("daily") === "true";
  if (isDaily && (start === undefined || end - start > MAX_DAYS * DAY_MS))
    throw badRequest(`daily needs from, and a period of at most ${MAX_DAYS} days`);
  return { start: start && Math.min(start, end), end, isDaily };
}

function usedBetween(marks: readonly Mark[], start: number, end: number): Counters {
  const [before, after] = [totalsBefore(marks, start), totalsBefore(marks, end)];
  return countersOf((counter) => after[counter] - before[counter]);
}

function itemOf(account: Accounts["accounts"][number], { start = 0, end, isDaily }: Period, now: number): UsageItem[] {
  const { name, uid, deletedAt, marks } = account;
  const last = lastMark(account).time;
  // A period that ends now includes what an isolate whose clock is ahead has posted.
  const until = (time: number): number => (time > now ? Math.max(end, last + 1) : time);
  if ((deletedAt && last < start) || marks.every(({ time }) => time >= until(end))) return [];
  const days: DayOfUsage[] = [];
  for (let day = start; isDaily && day < end; day += DAY_MS)
    days.push({ date: dateOf(day), ...usedBetween(marks, day, until(day + DAY_MS)) });
  const stored = { bytes: storedBy(account, "bytes"), objects: storedBy(account, "objects") };
  const used = usedBetween(marks, start, until(end));
  return [
    {
      name,
      uid,
      deletedAt: deletedAt ? timestamp(deletedAt) : undefined,
      ...used,
      ...stored,
      days: isDaily ? days : undefined,
    },
  ];
}

async function serveUsageReport(accountStore: AccountStore, { info, now: clock }: ApiCall): Promise<Response> {
  const query = info.url.searchParams;
  const now = clock();
  const period = periodOf(query, now);
  const { start, end, isDaily } = period;
  const ends = [start ?? end, end].flatMap((time) => monthsBetween(time, time));
  const months = isDaily ? monthsBetween(start ?? end, end) : [...new Set(ends)];
  const limit = Math.ceil(RECORDS_PER_PAGE / months.length);
  const page = await accountStore.read(
    months,
    limit,
    query.get("continue") || undefined,
    query.get("tenant") || undefined,
  );
  return Response.json({
    apiVersion: "tenancy.edgeplane.dev/v1",
    kind: "UsageReport",
    metadata: { continue: page.next },
    items: page.accounts.flatMap((account) => itemOf(account, period, now)),
  } satisfies UsageReport);
}

/** What each tenant has used. `flush` posts what this server has just seen of busy tenants, and no other is woken. */
export function usageReport(accountStore: AccountStore, flush: () => Promise<void>): Hono<ApiEnv> {
  return new Hono<ApiEnv>().get(USAGE_PATH, async ({ var: { call } }) => {
    if (call.cluster.address.id !== ROOT_TENANT) throw noSuchPath();
    await call.cluster.confirm();
    await flush();
    return serveUsageReport(accountStore, call);
  });
}
