// Prometheus' text format.
import { BUCKETS_MS, OTHER, type Series, Tally } from "../../../machinery/tally.ts";

export const EXPOSITION_TYPE = "text/plain; version=0.0.4; charset=utf-8";

type Labels = Readonly<Record<string, string>>;
export type Sample = readonly [labels: Labels, value: number];

/** A metric that is read off the series of one family. */
export type Metric = {
  readonly name: string;
  readonly help: string;
  readonly type: "counter" | "histogram";
  readonly family: string;
  /** Names for the first values in a series' key. Series that differ only in later ones are added up. */
  readonly labels: readonly string[];
};

function line(name: string, labels: Labels, value: number): string {
  const pairs = Object.entries(labels).map(([label, text]) => `${label}="${text.replace(/["\\]/g, "\\$&")}"`);
  return `${name}${pairs.length ? `{${pairs.sort().join(",")}}` : ""} ${value}\n`;
}

function heading(name: string, help: string, type: string): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
}

export function printSamples(name: string, help: string, samples: readonly Sample[]): string {
  const type = name.endsWith("_total") ? "counter" : "gauge";
  return heading(name, help, type) + samples.map((sample) => line(name, ...sample)).join("");
}

function sumOf(counts: readonly number[]): number {
  return counts.reduce((sum, count) => sum + count, 0);
}

function histogram(name: string, labels: Labels, [sum = 0, ...counts]: readonly number[]): string {
  const buckets = [...BUCKETS_MS.map((bound) => String(bound / 1000)), "+Inf"].map((le, index) =>
    line(`${name}_bucket`, { ...labels, le }, sumOf(counts.slice(0, index + 1))),
  );
  return buckets.join("") + line(`${name}_sum`, labels, sum / 1000) + line(`${name}_count`, labels, sumOf(counts));
}

export function printMetric({ name, help, type, family, labels }: Metric, all: readonly Series[]): string {
  const { series } = new Tally(
    all.flatMap(([key, figures]): Series[] => {
      const [head, ...values] = key.split("\n");
      return head === family ? [[[head, ...labels.map((_, i) => values[i] ?? OTHER)].join("\n"), figures]] : [];
    }),
  );
  const lines = series.map(([key, figures]) => {
    const values = key.split("\n").slice(1);
    const named = Object.fromEntries(labels.map((label, i) => [label, values[i] ?? OTHER]));
    return type === "histogram" ? histogram(name, named, figures) : line(name, named, sumOf(figures.slice(1)));
  });
  return lines.length ? heading(name, help, type) + lines.sort().join("") : "";
}
