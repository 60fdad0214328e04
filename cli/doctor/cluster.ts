import type { ClusterStatus } from "../../machinery/cluster-status.ts";
import { Problem } from "./problem.ts";

export function judgeBucket({ bucket: { url, problem, writeMilliseconds } }: ClusterStatus): string {
  if (problem) throw new Problem(problem.message, problem.fix);
  return `${url} honours conditional writes, and one took ${writeMilliseconds} ms`;
}

export function judgeInstances({ instances }: ClusterStatus): string {
  const unready = instances.filter(({ health }) => health !== "Ready");
  if (unready.length > 0)
    throw new Problem(
      unready.map(({ address, reason }) => `${address} is not ready (${reason})`).join(", "),
      'start it, and let the instances reach each other\'s --cluster-address; if it is gone for good, see "edgeplane cluster forget"',
    );
  const versions = [...new Set(instances.map(({ version }) => version))];
  return instances.length > 0 ? `${instances.length} ready, of version ${versions.join(" and ")}` : "none is running";
}
