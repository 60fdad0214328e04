// A server's Table columns as columns of a grid.

import type { ComponentChildren, VNode } from "preact";
import type { DiscoveredResource, Row } from "../../client/index.ts";
import type { TableColumnDefinition } from "../../machinery/generated/meta.v1.ts";
import { cellOrder, cellText, toneOf } from "../model/cells.ts";
import { objectLink } from "../state/route.ts";
import type { Column } from "../ui/grid.tsx";
import { Age, ageColumn } from "../ui/time.tsx";

/** Widths come from the first rows, so that columns hold still while one scrolls. */
const MEASURED_ROWS = 100;
/** Kubernetes' own columns of ages have the type `string`. */
const AGE_COLUMN = /^(Last|First) (Seen|Schedule)$/;
const STATUS_COLUMN = /^(status|phase|state|ready|type)$/i;

/** A cell tells an age as of `receivedAt`. */
export type TimedRow = Row & { readonly receivedAt: number };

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
  { name, type, format }: TableColumnDefinition,
  i: number,
  sample: readonly TimedRow[],
): Column<TimedRow> {
  const textOf = ({ cells }: TimedRow): string => cellText(cells?.[i]);
  const width = widthOf(name, sample.map(textOf));
  // The server's cell tells the age at the last change, and this one keeps counting.
  if (name === "Age") return ageColumn;
  if (type === "date" || AGE_COLUMN.test(name)) {
    const timeOf = (row: TimedRow): number | undefined => {
      const seconds = cellOrder(textOf(row));
      return typeof seconds === "number" ? row.receivedAt - seconds * 1000 : undefined;
    };
    const cell = (row: TimedRow): ComponentChildren => {
      const time = timeOf(row);
      return time === undefined ? plainCell(textOf(row), false) : <Age time={new Date(time).toISOString()} />;
    };
    return { name, width, cell, order: (row) => -(timeOf(row) ?? 0) };
  }
  if (format !== "name")
    return {
      name,
      width,
      cell: (row) => plainCell(textOf(row), STATUS_COLUMN.test(name)),
      order: ({ cells }) => cellOrder(cells?.[i]),
    };
  const cell = (row: TimedRow): VNode => (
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

export function columnsOf(
  resource: DiscoveredResource,
  definitions: readonly TableColumnDefinition[],
  rows: readonly TimedRow[],
  options: { isWide: boolean; spansNamespaces: boolean },
): Column<TimedRow>[] {
  const sample = rows.slice(0, MEASURED_ROWS);
  const columns = definitions.flatMap((each, i) =>
    each.priority && !options.isWide ? [] : columnOf(resource, each, i, sample),
  );
  if (!options.spansNamespaces) return columns;
  const order = ({ metadata }: TimedRow): string => metadata.namespace ?? "";
  return columns.toSpliced(1, 0, {
    name: "Namespace",
    width: widthOf("Namespace", sample.map(order)),
    cell: order,
    order,
  });
}
