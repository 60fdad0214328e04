import { connect } from "../../client/node/index.ts";
import type { AuditEvent, AuditEventList } from "../../machinery/audit.ts";
import { printJson } from "../../machinery/json.ts";
import { qualified } from "../../machinery/object.ts";
import { parseFlags, UsageError } from "../command.ts";

export const usage = `Shows a tenant's recent audit events, oldest first.

Usage: edgeplane audit [FLAGS]

  --user NAME           Sent by this user, or acting as this user
  --verb VERB           Such as create, patch or delete
  --resource RESOURCE   Such as secrets or deployments.apps
  -n, --namespace NAME
  --name NAME           The object's name
  --code CODE           Such as 403, or 4xx
  --audit-id ID         The Audit-Id header of an answer
  --since WHEN          A duration such as 90s, 15m, 2h or 1d, or a time
  --limit N             The newest N (default 100)
  -o, --output FORMAT   table (default) or json
  --kubeconfig FILE     Default: KUBECONFIG, then ~/.kube/config
  --context NAME        Default: the current context`;

const text = { type: "string" } as const;
const FLAGS = {
  user: text,
  verb: text,
  resource: text,
  namespace: { ...text, short: "n" },
  name: text,
  code: text,
  "audit-id": text,
  since: text,
  limit: { ...text, default: "100" },
  output: { ...text, short: "o", default: "table" },
  kubeconfig: text,
  context: text,
} as const;

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function timeOf(since: string): string {
  const [, amount, unit = ""] = /^(\d{1,6})([smhd])$/.exec(since) ?? [];
  if (amount) return new Date(Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0)).toISOString();
  if (/^\d{4}-/.test(since) && Date.parse(since)) return new Date(since).toISOString();
  throw new UsageError(`--since: ${JSON.stringify(since)} is neither a duration nor a time`);
}

function rowOf({
  stageTimestamp,
  user,
  impersonatedUser,
  verb,
  objectRef,
  requestURI,
  responseStatus,
}: AuditEvent): string[] {
  const { resource = "", apiGroup = "", subresource, namespace, name } = objectRef ?? {};
  return [
    `${stageTimestamp.slice(0, 19)}Z`,
    (user.username ?? "<unknown>") + (impersonatedUser ? ` as ${impersonatedUser.username}` : ""),
    verb,
    objectRef ? qualified(resource, apiGroup) + (subresource ? `/${subresource}` : "") : requestURI,
    namespace ?? "-",
    name ?? "-",
    String(responseStatus?.code ?? "-"),
    // Anyone can put text here, and a terminal would obey its control characters.
  ].map((cell) => cell.replace(/\p{C}/gu, "?"));
}

function printTable(events: readonly AuditEvent[]): string {
  const heading = ["TIME", "USER", "VERB", "RESOURCE", "NAMESPACE", "NAME", "CODE"];
  const rows = [heading, ...events.map(rowOf)];
  const widths = heading.map((_, i) => rows.reduce((most, row) => Math.max(most, row[i]?.length ?? 0), 0));
  return rows
    .map((row) =>
      row
        .map((cell, i) => cell.padEnd(widths[i] ?? 0))
        .join("   ")
        .trimEnd(),
    )
    .join("\n");
}

export async function run(args: string[]): Promise<void> {
  const { values, positionals } = parseFlags(args, FLAGS);
  const { kubeconfig, context, output, limit, since, "audit-id": auditID, ...filters } = values;
  if (positionals.length) throw new UsageError(`unexpected argument ${JSON.stringify(positionals[0])}`);
  if (output !== "table" && output !== "json") throw new UsageError("--output must be table or json");
  if (!/^[1-9]\d*$/.test(limit)) throw new UsageError("--limit must be a whole number above 0");

  const query = { ...filters, auditID, since: since && timeOf(since) };
  const client = connect({ kubeconfig, context });
  const items: AuditEvent[] = [];
  let page: AuditEventList | undefined;
  do {
    const paging = { limit: Number(limit) - items.length, continue: page?.metadata.continue };
    page = await client.request<AuditEventList>("/audit", { query: { ...query, ...paging } });
    items.push(...page.items);
  } while (page.metadata.continue && items.length < Number(limit));

  items.reverse();
  if (output === "json") console.log(printJson({ ...page, metadata: {}, items }, 2));
  else if (items.length) console.log(printTable(items));
  else console.error("No audit events found.");
}
