import type { VNode } from "preact";

type Props = {
  title: string;
  bars: readonly (readonly [label: string, value: number])[];
  format(value: number): string;
};

export function BarChart({ title, bars, format }: Props): VNode {
  const highest = Math.max(...bars.map(([, value]) => value));
  return (
    <figure class="chart">
      <figcaption>
        {title}
        <span class="faint">at most {format(highest)}</span>
      </figcaption>
      <ol>
        {bars.map(([label, value]) => (
          <li key={label} title={`${label}: ${format(value)}`} aria-label={`${label}: ${format(value)}`}>
            <i style={{ height: `${highest ? (100 * value) / highest : 0}%` }} />
          </li>
        ))}
      </ol>
      <p class="faint">
        <span>{bars[0]?.[0]}</span>
        <span>{bars.at(-1)?.[0]}</span>
      </p>
    </figure>
  );
}
