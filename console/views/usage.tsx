// Tenants ranked by what they have used. It reads `root`'s own history, so it wakes none of them.

import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Client } from "../../client/index.ts";
import type { Counters, UsageItem, UsageReport } from "../../machinery/usage.ts";
import { COUNTERS, dateOf, USAGE_PATH } from "../../machinery/usage.ts";
import { formatBytes, formatCount } from "../model/cells.ts";
import { useLoaded } from "../state/requests.ts";
import { parameter, setParameters } from "../state/route.ts";
import { useTenant } from "../state/tenant.ts";
import { BarChart } from "../ui/bar-chart.tsx";
import { ChosenParameter, matching, TextFilter } from "../ui/filters.tsx";
import type { Column } from "../ui/grid.tsx";
import { Grid } from "../ui/grid.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Pending } from "../ui/states.tsx";

type Figure = { readonly label: string; format(value: number): string };

const FIGURES: Readonly<Record<keyof Counters, Figure>> = {
  requests: { label: "Requests", format: formatCount },
  work: { label: "Work", format: (milliseconds) => `${formatCount(Math.round(milliseconds / 100) / 10)} s` },
  rowsWritten: { label: "Rows written", format: formatCount },
  watches: { label: "Watches opened", format: formatCount },
  byteHours: { label: "Storage used", format: (byteHours) => `${formatBytes(byteHours)}·h` },
};
const PERIODS = ["7 days", "90 days"];
const USUAL_DAYS = 30;
const DAY_MS = 86_400_000;

async function readUsage(client: Client, from: string | undefined, signal: AbortSignal): Promise<UsageItem[]> {
  const items: UsageItem[] = [];
  let page: UsageReport | undefined;
  do {
    page = await client.request<UsageReport>(USAGE_PATH, {
      query: { from, daily: true, continue: page?.metadata.continue },
      signal,
    });
    items.push(...page.items);
  } while (page.metadata.continue);
  return items;
}

const COLUMNS: readonly Column<UsageItem>[] = [
  {
    name: "Tenant",
    width: 200,
    order: ({ name }) => name,
    cell: ({ name, deletedAt }) => (
      <span class={deletedAt ? "name leaving" : "name"} title={deletedAt && "Deleted"}>
        {name}
      </span>
    ),
  },
  ...COUNTERS.map((counter) => ({
    name: FIGURES[counter].label,
    width: 140,
    order: (item: UsageItem) => -item[counter],
    cell: (item: UsageItem) => FIGURES[counter].format(item[counter]),
  })),
];

export function UsageRanking(): VNode {
  const { client } = useTenant();
  const length = PERIODS.includes(parameter("period")) ? Number.parseInt(parameter("period"), 10) : USUAL_DAYS;
  const dates = Array.from({ length }, (_, i) => dateOf(Date.now() - (length - 1 - i) * DAY_MS));
  const counter = COUNTERS.find((one) => FIGURES[one].label === parameter("figure")) ?? "requests";
  const usage = useLoaded((signal) => readUsage(client, dates[0], signal), [dates[0]]);
  const filter = parameter("filter");
  const rows = useMemo(
    () => matching(usage.value ?? [], filter, ({ name }) => name).toSorted((a, b) => b[counter] - a[counter]),
    [usage.value, filter, counter],
  );

  function content(): VNode {
    if (!usage.value) return <Pending {...usage} />;
    if (!rows.length) return <Empty icon="chart" title={filter ? "Nothing matches" : "No usage in this period"} />;
    const totals = new Map(dates.map((date) => [date, 0]));
    for (const day of rows.flatMap(({ days = [] }) => days))
      totals.set(day.date, (totals.get(day.date) ?? 0) + day[counter]);
    const whose = rows.length === 1 ? rows[0]?.name : `${formatCount(rows.length)} tenants`;
    return (
      <>
        <BarChart
          title={`${FIGURES[counter].label} of ${whose}, by day in UTC`}
          bars={[...totals]}
          format={FIGURES[counter].format}
        />
        <Grid<UsageItem>
          label="Usage"
          columns={COLUMNS}
          rows={rows}
          keyOf={({ uid }) => uid}
          onOpen={({ name }) => setParameters({ filter: name })}
        />
      </>
    );
  }

  return (
    <Page
      title="Usage"
      actions={
        <button type="button" aria-busy={usage.isLoading} onClick={usage.reload}>
          Refresh
        </button>
      }
    >
      <div class="toolbar">
        <TextFilter placeholder="Filter tenants" />
        <ChosenParameter
          name="figure"
          label="Rank by"
          any="Requests"
          choices={COUNTERS.slice(1).map((one) => FIGURES[one].label)}
        />
        <ChosenParameter name="period" label="Period" any={`${USUAL_DAYS} days`} choices={PERIODS} />
      </div>
      {content()}
    </Page>
  );
}
