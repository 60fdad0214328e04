import { signal } from "@preact/signals";
import type { VNode } from "preact";
import type { ApiObject } from "../../client/index.ts";
import { humanDuration } from "../../machinery/columns.ts";
import type { Column } from "./grid.tsx";

const now = signal(Date.now());
setInterval(() => {
  now.value = Date.now();
}, 1000);

/** Keeps counting. The browser's clock may be behind the server's. */
export function Age({ time, suffix = "" }: { time: string | null | undefined; suffix?: string }): VNode | null {
  if (!time) return null;
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {humanDuration(Math.max(0, now.value - Date.parse(time))) + suffix}
    </time>
  );
}

export const ageColumn: Column<ApiObject> = {
  name: "Age",
  width: 84,
  cell: ({ metadata }) => <Age time={metadata.creationTimestamp} />,
  order: ({ metadata }) => -Date.parse(metadata.creationTimestamp ?? ""),
};
