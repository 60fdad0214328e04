import type { Cluster } from "../../contracts/cluster.ts";
import { answer } from "../response/respond.ts";
import { EXPOSITION_TYPE, printSamples, type Sample } from "./exposition.ts";
import { allChecks, type HealthCheck, passes } from "./health.ts";

/** Serves `/metrics/slis`. It runs the checks for each reader, since the last probe may have reached another isolate. */
export function healthMetrics(added: readonly HealthCheck[]): (cluster: Cluster) => Promise<Response> {
  const totals = new Map<string, Sample>();
  return async (cluster) => {
    const results: Sample[] = [];
    for (const check of allChecks(added)) {
      const isHealthy = await passes(check, async () => cluster);
      for (const type of check.isReadinessOnly ? ["readyz"] : ["healthz", "livez", "readyz"]) {
        results.push([{ name: check.name, type }, Number(isHealthy)]);
        const labels = { name: check.name, type, status: isHealthy ? "success" : "error" };
        const key = Object.values(labels).join();
        totals.set(key, [labels, (totals.get(key)?.[1] ?? 0) + 1]);
      }
    }
    const text =
      printSamples("kubernetes_healthcheck", "Whether a health check passes.", results) +
      printSamples("kubernetes_healthchecks_total", "Checks that this isolate has run for this page.", [
        ...totals.values(),
      ]);
    return answer(text, EXPOSITION_TYPE);
  };
}
