import { type Column, type ColumnOptions, column } from "../../machinery/columns.ts";
import type { LabelSelector } from "../../machinery/generated/meta.v1.ts";
import { printLabelSelector } from "../../machinery/selectors/selector.ts";

export const WIDE: ColumnOptions = { priority: 1 };
export const NONE = "<none>";
export const UNSET = "<unset>";
export const UNKNOWN = "<unknown>";

/** The first three items, and how many more there are. */
export function abridged(items: readonly string[], total = items.length): string {
  return items.slice(0, 3).join(",") + (total > 3 ? ` + ${total - 3} more...` : "");
}

/** The distinct addresses of a load balancer, in order. */
export function balancerAddresses(ingress: readonly { ip?: string; hostname?: string }[] = []): string[] {
  return [...new Set(ingress.map(({ ip, hostname }) => ip || hostname || ""))].filter(Boolean).sort();
}

export function showSelector(selector: LabelSelector | null | undefined): string {
  return printLabelSelector(selector ?? {}) || NONE;
}

export function countColumn<T>(name: string, count: (object: T) => number | undefined): Column<T> {
  return column(name, (object) => count(object) ?? 0, { type: "integer" });
}
