import type { VNode } from "preact";

const PATHS = {
  search: "M7 12A5 5 0 1 0 7 2a5 5 0 0 0 0 10Zm3.6-1.4L14 14",
  overview: "M2.5 2.5h4.5v4.5H2.5Zm6.5 0h4.5v4.5H9ZM2.5 9h4.5v4.5H2.5ZM9 9h4.5v4.5H9Z",
  layers: "M8 2l6 3.2-6 3.2-6-3.2ZM2 8.2l6 3.2 6-3.2M2 11l6 3.2 6-3.2",
  list: "M5.5 4h8M5.5 8h8m-8 4h8M2.5 4h.01M2.5 8h.01M2.5 12h.01",
  chart: "M3 13.5V8m5 5.5v-11m5 11V6",
  plus: "M8 3v10M3 8h10",
  chevron: "m6 4 4 4-4 4",
  switch: "m5 6 3-3 3 3m-6 4 3 3 3-3",
  theme: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12ZM8 2v12m0-9.5 4.5 0M8 8h6m-6 3.5h4.5",
  leave: "M6 2.5H3v11h3M10.5 5l3 3-3 3M13.5 8H6.5",
  lock: "M3.5 7h9v6.5h-9ZM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  alert: "M8 2.2 14.3 13.3H1.7ZM8 6.5v3m0 1.9v.01",
  empty: "M2 9l2-6h8l2 6v4H2Zm0 0h3.5l1 1.8h3l1-1.8H14",
  keyboard: "M1.5 4h13v8h-13ZM4.5 6.7h.01M8 6.7h.01m3.5 0h.01M5 9.5h6",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class={`icon ${name}-icon`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
