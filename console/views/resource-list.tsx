import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { type DiscoveredResource, keyOf, type Row } from "../../client/index.ts";
import type { TableColumnDefinition } from "../../machinery/generated/meta.v1.ts";
import { cellOrder, cellText, formatCount, toneOf } from "../model/cells.ts";
import { pluralTitle } from "../model/kinds.ts";
import { useLive } from "../state/live.ts";
import { listLink, navigate, objectLink, parameter, setParameters } from "../state/route.ts";
import { useShortcuts } from "../state/shortcuts.ts";
import { useTenant } from "../state/tenant.ts";
import { matching, NamespacePicker, TextFilter, TypedParameter } from "../ui/filters.tsx";
import { type Column, Grid } from "../ui/grid.tsx";
import { Icon } from "../ui/icon.tsx";
import { Page } from "../ui/page.tsx";
import { Connection, Empty, Pending, StaleNotice } from "../ui/states.tsx";
import { ageColumn } from "../ui/time.tsx";

/** Widths come from the first rows, so that columns hold still while one scrolls. */
const MEASURED_ROWS = 100;
const STATUS_COLUMN = /^(status|phase|state|ready|type)$/i;

function widthOf(heading: string, texts: readonly string[]): number {
  const characters = Math.max(heading.length + 2, ...texts.map(({ length }) => length));
  return Math.min(characters, 48) * 7.5 + 40;
}

function plainCell(text: string, isStatus: boolean): ComponentChildren {
  const tone = isStatus && toneOf(text);
  if (tone) return <span class={`status ${tone}`}>{text}</span>;
  return (
    <span class={/^<\w+>$/.test(text) ? "faint" : undefined} title={text}>
      {text}
    </span>
  );
}

function columnOf(
  resource: DiscoveredResource,
  { name, format }: TableColumnDefinition,
  i: number,
  sample: readonly Row[],
): Column<Row> {
  const textOf = ({ cells }: Row): string => cellText(cells?.[i]);
  const width = widthOf(name, sample.map(textOf));
  // The server's cell tells the age at the last change, and this one keeps counting.
  if (name === "Age") return ageColumn;
  if (format !== "name")
    return {
      name,
      width,
      cell: (row) => plainCell(textOf(row), STATUS_COLUMN.test(name)),
      order: ({ cells }) => cellOrder(cells?.[i]),
    };
  const cell = (row: Row): VNode => (
    <a
      class={row.metadata.deletionTimestamp ? "name leaving" : "name"}
      tabIndex={-1}
      title={textOf(row)}
      href={objectLink(resource, row.metadata)}
    >
      {textOf(row)}
    </a>
  );
  return { name, width: Math.max(width, 220), cell, order: textOf };
}

function columnsOf(
  resource: DiscoveredResource,
  definitions: readonly TableColumnDefinition[],
  sample: readonly Row[],
  options: { isWide: boolean; spansNamespaces: boolean },
): Column<Row>[] {
  const columns = definitions.flatMap((each, i) =>
    each.priority && !options.isWide ? [] : columnOf(resource, each, i, sample),
  );
  if (!options.spansNamespaces) return columns;
  const order = ({ metadata }: Row): string => metadata.namespace ?? "";
  return columns.toSpliced(1, 0, {
    name: "Namespace",
    width: widthOf("Namespace", sample.map(order)),
    cell: order,
    order,
  });
}

function searchText({ cells, metadata }: Row): string {
  return `${keyOf({ metadata })} ${cells?.map(cellText).join(" ")}`;
}

function byKey(a: Row, b: Row): number {
  return keyOf(a) < keyOf(b) ? -1 : 1;
}

export function ResourceList({ resource }: { resource: DiscoveredResource }): VNode {
  const { client } = useTenant();
  const namespace = resource.isNamespaced ? parameter("namespace") : "";
  const [labelSelector, filter, isWide] = [parameter("labels"), parameter("filter"), Boolean(parameter("wide"))];
  const live = useLive(
    (options) => client.resource(resource, namespace).watchTable({ ...options, labelSelector }),
    [client, resource.apiVersion, namespace, labelSelector],
  );
  const all = useMemo(() => live.items?.toSorted(byKey) ?? [], [live.items]);
  const rows = useMemo(() => matching(all, filter, searchText), [all, filter]);
  const spansNamespaces = resource.isNamespaced && !namespace;
  const columns = useMemo(
    () => columnsOf(resource, live.columns ?? [], all.slice(0, MEASURED_ROWS), { isWide, spansNamespaces }),
    [live.columns, all, isWide, spansNamespaces],
  );

  const title = pluralTitle(resource);
  const createLink = resource.verbs.includes("create") ? listLink(resource, "create") : undefined;
  useShortcuts({ c: () => createLink && navigate(createLink) });

  function content(): VNode {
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
