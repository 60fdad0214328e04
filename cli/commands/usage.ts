import type { Client } from "../../client/index.ts";
import type { PartialObjectMetadata } from "../../machinery/generated/meta.v1.ts";
import { compareTexts } from "../../machinery/text.ts";
import {
  COUNTERS,
  countersOf,
  dateOf,
  startOf,
  USAGE_PATH,
  type UsageItem,
  type UsageReport,
} from "../../machinery/usage.ts";
import { assertNoArguments, CONTEXT_FLAGS, formatOf } from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { printAs } from "../print-as.ts";
import { printRows } from "../table.ts";
import { clientOf, rootContext } from "../tenancy/root.ts";

const FIGURES = [...COUNTERS, "bytes", "objects"] as const;

export const usage = `Ranks tenants by what they have used, deleted ones included. It wakes none of them.

Usage: edgeplane usage [FLAGS]

  --month MONTH         Such as 2026-01, or "this" or "last". Default: since each tenant was created
  --from DATE           The first day, in UTC, such as 2026-01-15
  --to DATE             The last day
  --daily               One row for each tenant and day. Default period: this month
  --tenant NAME         Only this tenant
  --sort FIGURE         ${FIGURES.join(", ")} (default requests)
  --limit N             The first N tenants
  -o, --output FORMAT   table (default), csv, json or yaml
  --kubeconfig FILE     Default: KUBECONFIG, then ~/.kube/config
  --context NAME        Default: the one that reaches root on the current context's server

work is in milliseconds of CPU time, as estimated. watches counts those that were opened. byteHours is the bytes stored
times the hours for which they were. bytes and objects are what is stored now.`;

const text = { type: "string" } as const;
const FLAGS = {
  month: text,
  from: text,
  to: text,
  daily: { type: "boolean" },
  tenant: text,
  sort: { ...text, default: "requests" },
  limit: text,
  output: { ...text, short: "o", default: "table" },
  ...CONTEXT_FLAGS,
} as const;

type Period = { from?: string; to?: string };
type Row = Readonly<Record<string, string | number | undefined>>;

const TENANT_REF = { apiVersion: "tenancy.edgeplane.dev/v1", kind: "Tenant", plural: "tenants", isNamespaced: false };

function daysOf(month: string): Period {
  const today = dateOf(Date.now());
  const named = { this: today, last: dateOf(startOf(`${today.slice(0, 7)}-01`) - 1) }[month as "this" | "last"];
  const from = `${typeof named === "string" ? named.slice(0, 7) : month}-01`;
  if (Number.isNaN(startOf(from))) throw new UsageError('--month must be a month such as 2026-01, or "this" or "last"');
  const next = new Date(from);
  next.setUTCMonth(next.getUTCMonth() + 1);
  return { from, to: dateOf(next.getTime() - 1) };
}

function periodOf({ month, from, to, daily }: Period & { month?: string; daily?: boolean }): Period {
  if (month !== undefined && (from ?? to) !== undefined) throw new UsageError("--month goes without --from and --to");
  for (const [flag, date] of Object.entries({ from, to }))
    if (date !== undefined && Number.isNaN(startOf(date)))
      throw new UsageError(`--${flag} must be a date such as 2026-01-15`);
  return month !== undefined || (daily && !from && !to) ? daysOf(month ?? "this") : { from, to };
}

/** The tenants that have used nothing yet, for a reader who may list them. */
async function unused(client: Client, used: readonly UsageItem[], { to = "9999" }: Period): Promise<UsageItem[]> {
  const known = new Set(used.map(({ uid }) => uid));
  const { items } = await client
    .resource(TENANT_REF)
    .listMetadata()
    .catch((error): { items: PartialObjectMetadata[] } => {
      if (error.code !== 403) throw error;
      return { items: [] };
    });
  return items
    .filter(
      ({ metadata: { uid = "", creationTimestamp } }) =>
        !known.has(uid) && (creationTimestamp ?? "").slice(0, 10) <= to,
    )
    .map(({ metadata: { name = "", uid = "" } }) => ({ name, uid, ...countersOf(() => 0), bytes: 0, objects: 0 }));
}

function printTable(columns: readonly string[], rows: readonly Row[]): void {
  const shown = columns.filter((column) => column !== "uid");
  const heading = shown.map((column) => column.replace(/[A-Z]/g, "-$&").toUpperCase());
  if (rows.length) printRows([heading, ...rows.map((row) => shown.map((column) => String(row[column] ?? "-")))]);
  else console.error("No usage found.");
}

/** No cell needs quotes or can be taken for a formula: names are DNS labels, and all else is the server's own. */
function printCsv(columns: readonly string[], rows: readonly Row[]): void {
  for (const cells of [columns, ...rows.map((row) => columns.map((column) => row[column] ?? ""))])
    console.log(cells.join());
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS);
  assertNoArguments(positionals);
  const format = formatOf(flags.output, ["table", "csv", "json", "yaml"]);
  const figure = FIGURES.find((name) => name === flags.sort);
  if (!figure) throw new UsageError(`--sort must be one of ${FIGURES.join(", ")}`);
  if (flags.limit !== undefined && !/^[1-9]\d*$/.test(flags.limit))
    throw new UsageError("--limit must be a whole number above 0");
  const period = periodOf(flags);
  const { daily, tenant } = flags;

  const client = clientOf(rootContext(flags));
  const used: UsageItem[] = [];
  let page: UsageReport | undefined;
  do {
    page = await client.request<UsageReport>(USAGE_PATH, {
      query: { ...period, daily, tenant, continue: page?.metadata.continue },
    });
    used.push(...page.items);
  } while (page.metadata.continue);
  const items = [...used, ...(daily ? [] : await unused(client, used, period))]
    .filter(({ name }) => name === (tenant ?? name))
    .sort((a, b) => b[figure] - a[figure] || compareTexts(a.name, b.name))
    .slice(0, flags.limit === undefined ? undefined : Number(flags.limit));

  if (format === "json" || format === "yaml") return printAs(format, { ...page, ...period, items });
  const columns = daily ? ["tenant", "uid", "date", ...COUNTERS] : ["tenant", "uid", ...FIGURES, "deletedAt"];
  const rows = items.flatMap(({ name, days, ...item }): Row[] =>
    (days ?? [{}]).map((day) => ({ tenant: name, ...item, ...day })),
  );
  (format === "csv" ? printCsv : printTable)(columns, rows);
}
