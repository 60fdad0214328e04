import type { Measure, Sample } from "./scenario.ts";
import type { Side } from "./servers.ts";
import { median } from "./statistics.ts";

export type Result = Measure & { readonly samples: Readonly<Record<Side, Sample[]>> };

export const HEADER = [
  "| Same work, same run | kube-apiserver + etcd | edgeplane | Better by | Target | p99, ms | Server CPU each, ms |",
  "|---|--:|--:|--:|--:|--:|--:|",
].join("\n");

function figure(value: number): string {
  if (Number.isNaN(value)) return "–";
  return value >= 1000 ? Math.round(value).toLocaleString("en-US") : value.toPrecision(value < 0.1 ? 2 : 3);
}

function medianOf(samples: readonly Sample[], part: keyof Sample): number {
  return median(samples.flatMap((sample) => sample[part] ?? []));
}

/** The median, and half the distance between the best run and the worst as a share of it. */
function withSpread(samples: readonly Sample[], unit: string): string {
  if (samples.length === 0) return "–";
  const values = samples.map(({ value }) => value);
  const spread = Math.round((50 * (Math.max(...values) - Math.min(...values))) / median(values));
  return `${figure(median(values))}${unit === "/s" ? "" : " "}${unit} ±${spread}%`;
}

export function factorOf({ unit, samples }: Result): number {
  const ratio = medianOf(samples.edgeplane, "value") / medianOf(samples["kube-apiserver"], "value");
  return unit === "/s" ? ratio : 1 / ratio;
}

export function rowOf(result: Result): string {
  const { name, unit, target, cpuTarget, samples } = result;
  const [theirs, ours] = [samples["kube-apiserver"], samples.edgeplane];
  const pair = (part: keyof Sample): string =>
    ours[0]?.[part] === undefined ? "" : `${figure(medianOf(theirs, part))} → ${figure(medianOf(ours, part))}`;
  const factor = factorOf(result);
  const missesCpu = cpuTarget !== undefined && medianOf(theirs, "cpuMs") / medianOf(ours, "cpuMs") < cpuTarget;
  const isLate = result.isBoundByDelay && medianOf(ours, "p99Ms") > medianOf(theirs, "p99Ms");
  const goal = `${target}×${factor < target ? " **missed**" : isLate ? " **later**" : ""}`;
  const cpu = pair("cpuMs") + (missesCpu ? " **not halved**" : "");
  return `| ${[name, withSpread(theirs, unit), withSpread(ours, unit), `${figure(factor)}×`, goal, pair("p99Ms"), cpu].join(" | ")} |`;
}
