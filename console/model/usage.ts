import { formatBytes, formatCount } from "./cells.ts";

type Figures = Readonly<Record<"objects" | "bytes" | "watches", number>>;

/** What the console shows of a TenantUsage. */
export type Usage = Figures & { readonly limits: Figures; readonly resources: Readonly<Record<string, number>> };

export type Gauge = { readonly label: string; readonly figure: keyof Figures; format(value: number): string };

export const GAUGES: readonly Gauge[] = [
  { label: "Objects", figure: "objects", format: formatCount },
  { label: "Storage", figure: "bytes", format: formatBytes },
  { label: "Watches", figure: "watches", format: formatCount },
];
