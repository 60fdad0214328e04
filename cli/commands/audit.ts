import { connect } from "../../client/node/index.ts";
import type { AuditEvent, AuditEventList } from "../../machinery/audit.ts";
import { qualified } from "../../machinery/object.ts";
import { assertNoArguments, CONTEXT_FLAGS, formatOf, secondsOf } from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { printAs } from "../print-as.ts";
import { printRows } from "../table.ts";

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
  -o, --output FORMAT   table (default), json or yaml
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
  ...CONTEXT_FLAGS,
} as const;

const HEADING = ["TIME", "USER", "VERB", "RESOURCE", "NAMESPACE", "NAME", "CODE"];

function timeOf(since: string): string {
  const isTime = /^\d{4}-/.test(since) && Date.parse(since);
  return new Date(isTime ? since : Date.now() - secondsOf("since", since) * 1000).toISOString();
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
  ];
}

export async function run(args: string[]): Promise<void> {
  const { values, positionals } = parseFlags(args, FLAGS);
  const { kubeconfig, context, output, limit, since, "audit-id": auditID, ...filters } = values;
  assertNoArguments(positionals);
  const format = formatOf(output, ["table", "json", "yaml"]);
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
  if (format === "json" || format === "yaml") printAs(format, { ...page, metadata: {}, items });
  else if (items.length) printRows([HEADING, ...items.map(rowOf)]);
  else console.error("No audit events found.");
}
