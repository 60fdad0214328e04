import type { VNode } from "preact";
import type { Gauge, Usage } from "../model/usage.ts";

const NEARLY_FULL = 0.9;

export function Meter({ gauge: { label, figure, format }, usage }: { gauge: Gauge; usage: Usage }): VNode {
  const limit = usage.limits[figure];
  return (
    <meter
      aria-label={label}
      title={`The limit is ${format(limit)}`}
      max={limit}
      high={limit * NEARLY_FULL}
      optimum={0}
      value={usage[figure]}
    />
  );
}
