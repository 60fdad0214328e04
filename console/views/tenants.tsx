import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type KubeObject, keyOf } from "../../client/index.ts";
import { sleep } from "../../client/timing.ts";
import { valueAt } from "../../machinery/json.ts";
import { messageOf } from "../../machinery/text.ts";
import { cellText, formatCount, toneOf } from "../model/cells.ts";
import { GAUGES, type Gauge, type Usage } from "../model/usage.ts";
import { useLive } from "../state/live.ts";
import { useAction, useLoaded } from "../state/requests.ts";
import { linkTo, listLink, navigate, objectLink, parameter } from "../state/route.ts";
import { enterFromRoot, TENANTS } from "../state/sessions.ts";
import { useTenant } from "../state/tenant.ts";
import { matching, TextFilter } from "../ui/filters.tsx";
import { type Column, Grid } from "../ui/grid.tsx";
import { Icon } from "../ui/icon.tsx";
import { Meter } from "../ui/meter.tsx";
import { Page } from "../ui/page.tsx";
import { Connection, Empty, Pending, Refusal, StaleNotice } from "../ui/states.tsx";
import { ageColumn } from "../ui/time.tsx";

type UsageOf = (tenant: KubeObject) => Promise<Usage>;

/** Asking wakes a tenant's stores, so only rows that stay in view this long are asked about. */
const SETTLED_MS = 120;

function UsageCell({ tenant, gauge, usageOf }: { tenant: KubeObject; gauge: Gauge; usageOf: UsageOf }): VNode {
  const { value: usage, error } = useLoaded(
    async (signal) => {
      await sleep(SETTLED_MS, signal);
      signal.throwIfAborted();
      return usageOf(tenant);
    },
    [usageOf, tenant.metadata.resourceVersion],
  );
  if (!usage)
    return (
      <span class="faint" title={error ? messageOf(error) : undefined}>
        {error ? "unknown" : "…"}
      </span>
    );
  return (
    <>
      <Meter gauge={gauge} usage={usage} />
      {gauge.format(usage[gauge.figure])}
    </>
  );
}

function phaseOf(tenant: KubeObject): string {
  return cellText(valueAt(tenant.status, ["phase"]));
}

function columnsOf(usageOf: UsageOf): Column<KubeObject>[] {
  return [
    { name: "Name", width: 200, order: keyOf, cell: (tenant) => <span class="name">{keyOf(tenant)}</span> },
    {
      name: "Status",
      width: 120,
      order: phaseOf,
      cell: (tenant) => <span class={`status ${toneOf(phaseOf(tenant))}`}>{phaseOf(tenant)}</span>,
    },
    ...GAUGES.map((gauge) => ({
      name: gauge.label,
      width: 150,
      cell: (tenant: KubeObject) => <UsageCell tenant={tenant} gauge={gauge} usageOf={usageOf} />,
    })),
    ageColumn,
    {
      name: "Settings",
      width: 80,
      cell: ({ metadata }) => (
        <a class="link" href={objectLink(TENANTS, metadata)}>
          Manage
        </a>
      ),
    },
  ];
}

export function Tenants(): VNode {
  const tenants = useTenant().client.resource(TENANTS);
  const live = useLive((options) => tenants.watch(options), []);
  const [reading, setReading] = useState(0);
  const columns = useMemo(() => {
    const asked = new Map<string | undefined, Promise<Usage>>();
    return columnsOf((tenant) => {
      const usage = asked.get(tenant.metadata.resourceVersion) ?? tenants.subresource<Usage>(tenant, "usage");
      asked.set(tenant.metadata.resourceVersion, usage);
      return usage;
    });
  }, [reading]);
  const filter = parameter("filter");
  const rows = useMemo(
    () => matching(live.items ?? [], filter, (tenant) => `${keyOf(tenant)} ${phaseOf(tenant)}`),
    [live.items, filter],
  );

  const entering = useAction();
  function enter(tenant: KubeObject): void {
    void entering.run(async () => {
      await enterFromRoot(keyOf(tenant));
      navigate(linkTo([keyOf(tenant)]));
    });
  }

  function content(): VNode {
    if (!live.items) return <Pending error={live.error} />;
    if (!rows.length) return <Empty icon="layers" title={filter ? "Nothing matches" : "No tenants yet"} />;
    return <Grid label="Tenants" columns={columns} rows={rows} keyOf={keyOf} onOpen={enter} />;
  }
  return (
    <Page
      title="Tenants"
      badges={live.items && <span class="tag count">{formatCount(rows.length)}</span>}
      actions={
        <>
          <Connection live={live} />
          <button type="button" onClick={() => setReading(reading + 1)}>
            Refresh usage
          </button>
          <a class="button primary" href={listLink(TENANTS, "create")}>
            <Icon name="plus" />
            Create
          </a>
        </>
      }
    >
      <div class="toolbar">
        <TextFilter placeholder="Filter tenants" />
        <span class="hint">Open a row to enter that tenant as its administrator.</span>
      </div>
      <StaleNotice live={live} />
      <Refusal error={entering.error} />
      {content()}
    </Page>
  );
}
