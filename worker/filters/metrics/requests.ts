import { customResourceDefinitions } from "../../../apis/apiextensions/index.ts";
import { boundExportsIn } from "../../../apis/kcp/bound.ts";
import { subresourcesOf } from "../../../machinery/resource-summary.ts";
import { ROOT_TENANT } from "../../../machinery/root-token.ts";
import { OTHER } from "../../../machinery/tally.ts";
import { APPLY_PATCH } from "../../endpoints/handlers/patch.ts";
import type { ApiCall } from "../../endpoints/request/call.ts";
import type { RequestInfo } from "../../endpoints/request/info.ts";
import type { BuiltinResolver } from "../../registry/builtin.ts";
import type { Reports } from "./report-buffer.ts";
import { REPORT_AFTER_MS } from "./report-buffer.ts";

const ROOT = { id: ROOT_TENANT };
/** Every busy isolate reports to `root`, so they do it less often. `waitUntil` allows 30 seconds. */
const SERVER_REPORT_AFTER_MS = 20_000;

type Answered = { readonly code: number; readonly isPaid: boolean };

const METHODS = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]);
const KNOWN_PATH = /^\/(apis?|openapi\/v[23]|version|metrics|usage|audit|healthz|livez|readyz)(?=\/|$)/;
const UNNAMED = `\n\n${OTHER}\n\n`;
const VERSION_NAME = /^v\d{1,3}((alpha|beta)\d{1,3})?$/;

function verbLabel({ info: { verb }, request }: ApiCall): string {
  if (verb === "list") return "LIST";
  if (verb === "watch") return "WATCH";
  if (verb === "patch" && request.headers.get("content-type")?.startsWith(APPLY_PATCH)) return "APPLY";
  const { method } = request;
  return METHODS.has(method) ? method : OTHER;
}

function scopeLabel({ name, verb, namespace }: RequestInfo): string {
  if (name || verb === "create") return "resource";
  return namespace ? "namespace" : "cluster";
}

/** Anyone can ask for any path, so only what is served becomes a label. */
function isServed(resolver: BuiltinResolver, call: ApiCall): boolean {
  const { group, version, plural, subresource } = call.info;
  const builtin = resolver.find(call, call.info);
  if (builtin) return !subresource || subresourcesOf(builtin).some(({ name }) => name === subresource);
  const [{ configuration }, name] = [call.cluster, `${plural}.${group}`];
  const isDefined =
    configuration.get(customResourceDefinitions, "", name) !== undefined ||
    boundExportsIn(configuration).some(({ resources }) => resources.some(({ outline }) => outline.name === name));
  return isDefined && VERSION_NAME.test(version) && ["", "status", "scale"].includes(subresource);
}

/** Group, version, resource, subresource and scope. */
function targetLabels(builtin: BuiltinResolver, call: ApiCall, { code, isPaid }: Answered): string {
  const { info } = call;
  if (!info.isResourceRequest) return `\n\n\n${KNOWN_PATH.exec(info.path)?.[0] ?? OTHER}\n`;
  // Or an unauthenticated caller could use up the tenant's series.
  if (code >= 400 && !isPaid) return UNNAMED;
  // It waited in vain for room for its configuration.
  if (!call.cluster.configuration.isWhole) return UNNAMED;
  // Of an aggregated API, nothing is known but that it answered.
  if (!isServed(builtin, call)) return code < 400 ? `${info.group}\n${info.version}\n${OTHER}\n\n` : UNNAMED;
  return `${info.group}\n${info.version}\n${info.plural}\n${info.subresource}\n${scopeLabel(info)}`;
}

/** Counts an answered request for its tenant, and for the server as a whole. */
export function countRequest(reports: Reports, builtin: BuiltinResolver, call: ApiCall, answered: Answered): void {
  const { code } = answered;
  const { info, cluster, receivedAt } = call;
  const verb = verbLabel(call);
  const milliseconds = call.now() - receivedAt;
  const dryRun = info.url.search && info.url.searchParams.get("dryRun") === "All" ? "All" : "";

  const server = reports.of(ROOT);
  const buffer = reports.of(cluster.address);
  server.tally.observe(`server\n${verb}\n${code}`, milliseconds);
  buffer.tally.observe(`request\n${verb}\n${targetLabels(builtin, call, answered)}\n${dryRun}\n${code}`, milliseconds);
  for (const one of new Set([server, buffer])) if (one.requests++ === 0) one.since = receivedAt;
  sendInTime(reports, call);
}

function sendInTime(reports: Reports, call: ApiCall): void {
  const { address } = call.cluster;
  reports.sendWithin(REPORT_AFTER_MS, address, call);
  if (address.id !== ROOT_TENANT) reports.sendWithin(SERVER_REPORT_AFTER_MS, ROOT, call);
}

/** Returns what to call at each heartbeat of a watch, and at its end. */
export function reportingFromWatch(reports: Reports, call: ApiCall): (isOpen: boolean) => void {
  const watch = Symbol();
  return (isOpen) => {
    for (const address of [call.cluster.address, ROOT])
      reports.noteWatch(address, watch, isOpen ? call.now() : undefined);
    sendInTime(reports, call);
  };
}
