import { customResourceDefinitions } from "../../../apis/apiextensions/index.ts";
import { ROOT_TENANT } from "../../../machinery/root-token.ts";
import { OTHER } from "../../../machinery/tally.ts";
import { APPLY_PATCH } from "../../endpoints/handlers/patch.ts";
import type { Exchange } from "../../endpoints/request/call.ts";
import type { RequestInfo } from "../../endpoints/request/info.ts";
import { findBuiltin, subresourcesOf } from "../../registry/catalog.ts";
import { REPORT_AFTER_MS, ReportBuffer } from "./report-buffer.ts";

const ROOT = { id: ROOT_TENANT };
/** Every busy isolate reports to `root`, so they do it less often. `waitUntil` allows 30 seconds. */
const SERVER_REPORT_AFTER_MS = 20_000;

const METHODS = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]);
const KNOWN_PATH = /^\/(apis?|openapi\/v[23]|version|metrics|usage|audit|healthz|livez|readyz)(?=\/|$)/;
const UNNAMED = `\n\n${OTHER}\n\n`;
const VERSION_NAME = /^v\d{1,3}((alpha|beta)\d{1,3})?$/;

function verbLabel({ info: { verb }, request }: Exchange): string {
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
function isServed(exchange: Exchange): boolean {
  const { group, version, plural, subresource } = exchange.info;
  const builtin = findBuiltin(exchange, group, version, plural);
  if (builtin) return !subresource || subresourcesOf(builtin).some(({ name }) => name === subresource);
  const isDefined = exchange.cluster.configuration.get(customResourceDefinitions, "", `${plural}.${group}`);
  return isDefined !== undefined && VERSION_NAME.test(version) && ["", "status", "scale"].includes(subresource);
}

/** Group, version, resource, subresource and scope. */
function targetLabels(exchange: Exchange, code: number): string {
  const { info } = exchange;
  if (!info.isResourceRequest) return `\n\n\n${KNOWN_PATH.exec(info.path)?.[0] ?? OTHER}\n`;
  // Or a stranger could use up the tenant's series.
  if (code >= 400 && !exchange.ticket.isPaid) return UNNAMED;
  // Of an aggregated API, nothing is known but that it answered.
  if (!isServed(exchange)) return code < 400 ? `${info.group}\n${info.version}\n${OTHER}\n\n` : UNNAMED;
  return `${info.group}\n${info.version}\n${info.plural}\n${info.subresource}\n${scopeLabel(info)}`;
}

/** Counts an answered request for its tenant, and for the server as a whole. */
export function countRequest(exchange: Exchange, code: number): void {
  const { info, cluster, receivedAt } = exchange;
  const verb = verbLabel(exchange);
  const milliseconds = Date.now() - receivedAt;
  const dryRun = info.url.search && info.url.searchParams.get("dryRun") === "All" ? "All" : "";

  const server = ReportBuffer.of(ROOT);
  const buffer = ReportBuffer.of(cluster.address);
  server.tally.observe(`server\n${verb}\n${code}`, milliseconds);
  buffer.tally.observe(`request\n${verb}\n${targetLabels(exchange, code)}\n${dryRun}\n${code}`, milliseconds);
  buffer.reportWithin(REPORT_AFTER_MS, exchange);
  if (buffer !== server) server.reportWithin(SERVER_REPORT_AFTER_MS, exchange);
}
