import type { ColumnOptions } from "../../machinery/columns.ts";

export const WIDE: ColumnOptions = { priority: 1 };
export const NONE = "<none>";

/** The first three items, and how many more there are. */
export function abridged(items: readonly string[], total = items.length): string {
  return items.slice(0, 3).join(",") + (total > 3 ? ` + ${total - 3} more...` : "");
}

/** The distinct addresses of a load balancer, in order. */
export function balancerAddresses(ingress: readonly { ip?: string; hostname?: string }[] = []): string[] {
  return [...new Set(ingress.map(({ ip, hostname }) => ip || hostname || ""))].filter(Boolean).sort();
}
