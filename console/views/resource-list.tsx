import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { rowsOf } from "../../client/collection.ts";
import {
  type DiscoveredResource,
  type KubeObject,
  keyOf,
  type ResourceClient,
  type Row,
  type WatchEvent,
  type WatchOptions,
} from "../../client/index.ts";
import { hasReason } from "../../machinery/status.ts";
import { cellText, formatCount } from "../model/cells.ts";
import { pluralTitle } from "../model/kinds.ts";
import { isSuspension, useLive } from "../state/live.ts";
import { useAllowed } from "../state/rights.ts";
import { listLink, navigate, objectLink, parameter, resourceId, setParameters } from "../state/route.ts";
import { useShortcuts } from "../state/shortcuts.ts";
import { useTenant } from "../state/tenant.ts";
import { matching, NamespacePicker, TextFilter, TypedParameter } from "../ui/filters.tsx";
import { Grid } from "../ui/grid.tsx";
import { Icon } from "../ui/icon.tsx";
import { Page } from "../ui/page.tsx";
import { Connection, Empty, Pending, StaleNotice } from "../ui/states.tsx";
import type { TimedRow } from "./resource-columns.tsx";
import { columnsOf } from "./resource-columns.tsx";

function searchText({ cells, metadata }: Row): string {
  return `${keyOf({ metadata })} ${cells?.map(cellText).join(" ")}`;
}

function byKey(a: Row, b: Row): number {
  return keyOf(a) < keyOf(b) ? -1 : 1;
}

async function* tableEvents(
  objects: ResourceClient<KubeObject>,
  verbs: readonly string[],
  options: WatchOptions,
): AsyncGenerator<WatchEvent<TimedRow>> {
  const timed = (row: Row): TimedRow => ({ ...row, receivedAt: Date.now() });
  if (!verbs.includes("watch")) {
    const table = await objects.table(options);
    yield {
      type: "SYNC",
      items: rowsOf(table).map(timed),
      columns: table.columnDefinitions ?? [],
      resourceVersion: "",
    };
    return;
  }
  for await (const event of objects.watchTable(options))
    yield event.type === "SYNC"
      ? { ...event, items: event.items.map(timed) }
      : { ...event, object: timed(event.object) };
}

export function ResourceList({ resource }: { resource: DiscoveredResource }): VNode {
  const { client, definitions } = useTenant();
  const namespace = resource.isNamespaced ? parameter("namespace") : "";
  const [labelSelector, filter, isWide] = [parameter("labels"), parameter("filter"), Boolean(parameter("wide"))];
  const live = useLive(
    (options) => tableEvents(client.resource(resource, namespace), resource.verbs, { ...options, labelSelector }),
    [client, resource.apiVersion, namespace, labelSelector, definitions.get(resourceId(resource))],
  );
  const all = useMemo(() => live.items?.toSorted(byKey) ?? [], [live.items]);
  const rows = useMemo(() => matching(all, filter, searchText), [all, filter]);
  const spansNamespaces = resource.isNamespaced && !namespace;
  const columns = useMemo(
    () => columnsOf(resource, live.columns ?? [], all, { isWide, spansNamespaces }),
    [live.columns, all, isWide, spansNamespaces],
  );

  const title = pluralTitle(resource);
  const mayCreate = useAllowed("create", resource, resource.isNamespaced ? namespace || "default" : "");
  const createLink = mayCreate ? listLink(resource, "create") : undefined;
  useShortcuts({ c: () => createLink && navigate(createLink) });

  function content(): VNode {
    if (!live.items && spansNamespaces && hasReason(live.error, "Forbidden") && !isSuspension(live.error))
      return (
        <Empty icon="search" title="Choose a namespace">
          Your roles do not cover all namespaces at once. Type the name of yours above. The server said:{" "}
          {live.error.message}
        </Empty>
      );
    if (!live.items) return <Pending error={live.error} />;
    if (rows.length)
      return (
        <Grid
          label={title}
          columns={columns}
          rows={rows}
          keyOf={keyOf}
          onOpen={({ metadata }) => navigate(objectLink(resource, metadata))}
        />
      );
    if (!filter && !labelSelector)
      return (
        <Empty title={`No ${title}${namespace && ` in ${namespace}`}`}>New ones appear here as they are created.</Empty>
      );
    const clear = (
      <button type="button" onClick={() => setParameters({ filter: "", labels: "" })}>
        Clear the filters
      </button>
    );
    return <Empty icon="search" title="Nothing matches" action={clear} />;
  }

  const count = `${rows.length < all.length ? `${formatCount(rows.length)} of ` : ""}${formatCount(all.length)}`;
  return (
    <Page
      title={title}
      badges={
        <>
          {live.items && <span class="tag count">{count}</span>}
          <span class="faint">{resource.apiVersion}</span>
        </>
      }
      actions={
        <>
          <Connection live={live} />
          {createLink && (
            <a class="button primary" href={createLink}>
              <Icon name="plus" />
              Create
            </a>
          )}
        </>
      }
    >
      <div class="toolbar">
        {resource.isNamespaced && <NamespacePicker />}
        <TextFilter placeholder={`Filter ${title}`} />
        <TypedParameter name="labels" label="Label selector" />
        {live.columns?.some(({ priority }) => priority) && (
          <label class="check">
            <input type="checkbox" checked={isWide} onChange={() => setParameters({ wide: isWide ? "" : "1" })} />
            All columns
          </label>
        )}
      </div>
      <StaleNotice live={live} />
      {content()}
    </Page>
  );
}
