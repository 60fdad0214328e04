// An APIExport's consumers, and how far its schemas have reached them.

import type { VNode } from "preact";
import { Client, customResource } from "../../../client/index.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { formatCount } from "../../model/cells.ts";
import { useLive } from "../../state/live.ts";
import { linkTo, navigate } from "../../state/route.ts";
import { useTenant } from "../../state/tenant.ts";
import type { Column } from "../../ui/grid.tsx";
import { Grid, textColumn } from "../../ui/grid.tsx";
import { Empty, Pending } from "../../ui/states.tsx";
import { ageColumn } from "../../ui/time.tsx";

type Condition = { type: string; status: string; message?: string };
type Binding = KubeObject & {
  status?: { phase?: string; conditions?: Condition[]; boundResources?: { schema: { name: string } }[] };
};
type Rollout = { consumers?: { total: number; upToDate: number }; schemas?: { name: string; consumers: number }[] };

const BINDINGS = customResource<Binding>({
  apiVersion: "apis.kcp.io/v1alpha2",
  kind: "APIBinding",
  plural: "apibindings",
  isNamespaced: false,
});

const tenantOf = ({ metadata }: Binding): string => metadata.annotations?.["kcp.io/cluster"] ?? "";

const COLUMNS: readonly Column<Binding>[] = [
  textColumn("Tenant", 180, tenantOf),
  textColumn("Phase", 100, ({ status }) => status?.phase ?? ""),
  textColumn("Schemas", 280, ({ status }) =>
    (status?.boundResources ?? []).map(({ schema }) => schema.name).join(", "),
  ),
  textColumn("Problem", 280, ({ status }) => status?.conditions?.find((one) => one.status === "False")?.message ?? ""),
  ageColumn,
];

export function Consumers({ object }: { object: KubeObject }): VNode {
  const { client, name: provider } = useTenant();
  const server = `${location.origin}/services/apiexport/${provider}/${object.metadata.name}/clusters/*`;
  const live = useLive(
    (options) => new Client({ ...client.options, server }).resource(BINDINGS).watch(options),
    [client, server],
  );
  const { consumers: { total = 0, upToDate = 0 } = {}, schemas = [] } = (object.status ?? {}) as Rollout;

  function list(): VNode {
    if (!live.items) return <Pending error={live.error} />;
    if (!live.items.length) return <Empty title="No consumers">No tenant has bound this export yet.</Empty>;
    return (
      <Grid
        label="Consumers"
        columns={COLUMNS}
        rows={live.items}
        keyOf={({ metadata }) => metadata.uid ?? ""}
        onOpen={(binding) => navigate(linkTo([tenantOf(binding)]))}
      />
    );
  }

  return (
    <>
      <div class="toolbar rollout">
        <progress aria-label="Rollout" max={total || 1} value={upToDate} />
        <strong>
          {formatCount(upToDate)} of {formatCount(total)} up to date
        </strong>
        {schemas.map(({ name, consumers }) => (
          <span key={name} class="tag">
            {name}: {formatCount(consumers)}
          </span>
        ))}
      </div>
      {list()}
    </>
  );
}
