import { workLimitOf } from "../../../apis/tenancy/schema.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import { WORK_SERIES } from "../../../machinery/work.ts";
import { planOf } from "../../config/flow-plan.ts";
import type { ApiCall } from "../request/call.ts";
import { answer } from "../response/respond.ts";
import { EXPOSITION_TYPE, type Metric, printMetric, printSamples, type Sample } from "./exposition.ts";
import { type Figures, usageOf } from "./usage.ts";
import { VERSION } from "./version.ts";

const REQUEST = ["verb", "group", "version", "resource", "subresource", "scope", "dry_run"];
const FLOW = ["flow_schema", "priority_level"];

function counter(name: string, family: string, labels: readonly string[], help: string): Metric {
  return { name, family, labels, help, type: "counter" };
}

function histogram(name: string, family: string, labels: readonly string[], help: string): Metric {
  return { name, family, labels, help, type: "histogram" };
}

const METRICS: readonly Metric[] = [
  counter("apiserver_request_total", "request", [...REQUEST, "code"], "Requests answered."),
  histogram("apiserver_request_duration_seconds", "request", REQUEST, "Time until the answer began."),
  counter("apiserver_flowcontrol_dispatched_requests_total", "dispatched", FLOW, "Requests given a seat."),
  counter("apiserver_flowcontrol_rejected_requests_total", "rejected", [...FLOW, "reason"], "Requests refused."),
  histogram("apiserver_flowcontrol_request_wait_duration_seconds", "dispatched", FLOW, "Time waited for a seat."),
  counter("apiserver_audit_event_total", "audited", [], "Audit events made."),
  counter("apiserver_audit_level_total", "audited", ["level"], "Audit events made, by level."),
  counter("edgeplane_audit_skipped_total", "unaudited", [], "Refusals in a flood that were left out of the audit."),
  // Only `root` has these.
  counter("edgeplane_server_request_total", "server", ["verb", "code"], "Requests answered, for all tenants."),
  histogram("edgeplane_server_request_duration_seconds", "server", ["verb"], "Their time until the answer began."),
];

const FIGURES: readonly (readonly [name: string, figure: keyof Figures, help: string])[] = [
  ["apiserver_storage_size_bytes", "databaseBytes", "Size of the database, with history and audit events."],
  ["edgeplane_tenant_objects", "objects", "Objects stored."],
  ["edgeplane_tenant_bytes", "bytes", "Bytes of the objects stored."],
  ["edgeplane_tenant_rows_written_total", "rowsWritten", "Rows that SQLite reports as written."],
  ["edgeplane_tenant_watches", "watches", "Open watches."],
];

/** The figures come from the tenant's stores, so every isolate tells the same. */
export async function serveMetrics({ cluster }: ApiCall): Promise<Response> {
  const [series, { stores, resources, limits }] = await Promise.all([
    cluster.store(MAIN).call((main) => main.counters()),
    usageOf(cluster),
  ]);
  const by = (label: string, values: Readonly<Record<string, number>>): Sample[] =>
    Object.entries(values).map(([name, value]) => [{ [label]: name }, value]);
  const { major, minor, gitVersion, platform } = VERSION;
  const [work = 0] = new Map(series).get(WORK_SERIES) ?? [];
  const parts = [
    ...METRICS.map((metric) => printMetric(metric, series)),
    printSamples("apiserver_storage_objects", "Objects stored, by resource.", by("resource", resources)),
    ...FIGURES.map(([name, figure, help]) =>
      printSamples(name, help, by("store", Object.fromEntries(stores.map((store) => [store.name, store[figure]])))),
    ),
    printSamples(
      "apiserver_flowcontrol_nominal_limit_seats",
      "Seats of a priority level in each isolate.",
      [...planOf(cluster.configuration).levels.values()].map(({ name, seats }) => [{ priority_level: name }, seats]),
    ),
    printSamples("edgeplane_tenant_work_seconds_total", "Estimated CPU time.", [[{}, work / 1000]]),
    printSamples(
      "edgeplane_tenant_limit",
      "The limits in the Tenant's spec.",
      by("limit", { ...limits, workPerSecond: workLimitOf(limits) }),
    ),
    printSamples("kubernetes_build_info", "The version.", [[{ major, minor, git_version: gitVersion, platform }, 1]]),
  ];
  return answer(parts.join(""), EXPOSITION_TYPE);
}
