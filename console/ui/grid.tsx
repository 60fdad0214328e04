// A table that holds only the rows in view, so its cost does not grow with their number.
// biome-ignore-all lint/a11y/useSemanticElements: rows of a real table cannot be placed one by one
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid has the focus, and names its active row
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid handles the keys for its rows
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { parameter, setParameters } from "../state/route.ts";
import { useShortcuts } from "../state/shortcuts.ts";
import { Icon } from "./icon.tsx";

export type Column<T> = {
  readonly name: string;
  /** The least width, in pixels. Spare room is shared in proportion to it. */
  readonly width: number;
  cell(row: T): ComponentChildren;
  order?(row: T): string | number;
};

export function textColumn<T>(name: string, width: number, order: (row: T) => string): Column<T> {
  return { name, width, order, cell: (row) => <span title={order(row)}>{order(row)}</span> };
}

type Props<T> = {
  label: string;
  columns: readonly Column<T>[];
  rows: readonly T[];
  keyOf(row: T): string;
  onOpen(row: T): void;
};

const ROW_HEIGHT = 38;
const SPARE_ROWS = 6;
/** By address, for the Back button. The browser restores only the page's own position. */
const scrollPositions = new Map<string, { top: number; left: number }>();
const { compare } = new Intl.Collator("en", { numeric: true });

/** `sort` is a column's name, after `-` for descending. */
function sorted<T>(rows: readonly T[], columns: readonly Column<T>[], sort: string): readonly T[] {
  const direction = sort.startsWith("-") ? -1 : 1;
  const order = columns.find(({ name }) => name === sort.replace(/^-/, ""))?.order;
  if (!order) return rows;
  return rows
    .map((row) => ({ row, by: order(row) }))
    .sort(
      ({ by: a }, { by: b }) =>
        direction * (typeof a === "number" && typeof b === "number" ? a - b : compare(`${a}`, `${b}`)),
    )
    .map(({ row }) => row);
}

function Heading<T>({ column: { name, order } }: { column: Column<T> }): VNode {
  const sort = parameter("sort");
  const direction = sort === name ? "ascending" : sort === `-${name}` ? "descending" : undefined;
  const next = !direction ? name : direction === "ascending" ? `-${name}` : "";
  return (
    <div role="columnheader" aria-sort={direction}>
      {order ? (
        <button type="button" onClick={() => setParameters({ sort: next })}>
          {name}
          <Icon name="chevron" />
        </button>
      ) : (
        name
      )}
    </div>
  );
}

/** Not drawn again when only the scroll position changes. */
function Cells<T>({ columns, row }: { columns: readonly Column<T>[]; row: T }): VNode {
  return useMemo(
    () => (
      <>
        {columns.map(({ name, cell }) => (
          <div key={name} role="gridcell">
            {cell(row)}
          </div>
        ))}
      </>
    ),
    [columns, row],
  );
}

export function Grid<T>({ label, columns, rows: unsorted, keyOf, onOpen }: Props<T>): VNode {
  const sort = parameter("sort");
  const rows = useMemo(() => sorted(unsorted, columns, sort), [unsorted, columns, sort]);
  const scroller = useRef<HTMLDivElement>(null);
  const [[first, last], setSpan] = useState([0, 0]);
  // By key, so that the choice stays on its object while rows come and go.
  const [activeKey, setActiveKey] = useState<string>();
  const active = useMemo(() => (activeKey ? rows.findIndex((row) => keyOf(row) === activeKey) : -1), [rows, activeKey]);

  function measure(): void {
    const { scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
    const top = Math.floor(scrollTop / ROW_HEIGHT);
    setSpan([Math.max(0, top - SPARE_ROWS), top + Math.ceil(clientHeight / ROW_HEIGHT) + SPARE_ROWS]);
  }
  useLayoutEffect(() => {
    scroller.current?.scrollTo(scrollPositions.get(location.href) ?? {});
    const observer = new ResizeObserver(measure);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);

  function moveTo(wanted: number): void {
    const index = Math.max(0, Math.min(wanted, rows.length - 1));
    const [row, element] = [rows[index], scroller.current];
    if (!row || !element) return;
    setActiveKey(keyOf(row));
    element.focus();
    const top = index * ROW_HEIGHT;
    element.scrollTop = Math.max(Math.min(element.scrollTop, top), top + 2 * ROW_HEIGHT - element.clientHeight);
  }
  useShortcuts({ j: () => moveTo(active + 1), k: () => moveTo(active - 1) });

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.floor((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT) - 1;
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -rows.length,
      End: rows.length,
    };
    const [step, row] = [steps[event.key], rows[active]];
    if (step) moveTo(active + step);
    else if (event.key === "Enter" && row && event.target === scroller.current) onOpen(row);
    else return;
    event.preventDefault();
  }

  function onClick({ target }: MouseEvent, row: T): void {
    const isOnControl = target instanceof Element && target.closest("a, button");
    if (!isOnControl && getSelection()?.isCollapsed) onOpen(row);
  }

  const layout = {
    "--columns": columns.map(({ width }) => `minmax(${width}px, ${width}fr)`).join(" "),
    "--least-width": `${columns.reduce((sum, { width }) => sum + width, 0)}px`,
    "--row-height": `${ROW_HEIGHT}px`,
  };
  return (
    <div
      ref={scroller}
      class="grid"
      style={layout}
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={active >= first && active < last ? `row-${active}` : undefined}
      onScroll={({ currentTarget: { scrollTop: top, scrollLeft: left } }) => {
        scrollPositions.set(location.href, { top, left });
        measure();
      }}
      onKeyDown={onKeyDown}
    >
      <div class="headings" role="row" aria-rowindex={1}>
        {columns.map((column) => (
          <Heading key={column.name} column={column} />
        ))}
      </div>
      <div
        role="rowgroup"
        style={{
          height: `${rows.length * ROW_HEIGHT}px`,
          paddingTop: `${Math.min(first, rows.length) * ROW_HEIGHT}px`,
        }}
      >
        {rows.slice(first, last).map((row, i) => (
          <div
            key={keyOf(row)}
            id={`row-${first + i}`}
            role="row"
            aria-rowindex={first + i + 2}
            aria-selected={first + i === active}
            onClick={(event) => onClick(event, row)}
          >
            <Cells columns={columns} row={row} />
          </div>
        ))}
      </div>
    </div>
  );
}
