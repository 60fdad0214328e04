import type { ColumnOptions } from "../../machinery/columns.ts";

export const WIDE: ColumnOptions = { priority: 1 };
export const NONE = "<none>";

/** The first three items, and how many more there are. */
export function abridged(items: readonly string[]): string {
  return items.slice(0, 3).join(",") + (items.length > 3 ? ` + ${items.length - 3} more...` : "");
}
