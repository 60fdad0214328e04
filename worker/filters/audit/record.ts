import type { AuditEvent, AuditPolicy, AuditRule, AuditStage } from "../../../machinery/audit.ts";
import { printJson } from "../../../machinery/json.ts";
import type { Exchange } from "../../endpoints/request/call.ts";
import { ReportBuffer } from "../metrics/report-buffer.ts";
import { type Bodies, bodiesOf } from "./bodies.ts";
import { authenticatedUser, eventOf, type Outcome } from "./event.ts";
import { defaultPolicy, ruleFor } from "./policy.ts";
import { isSensitive } from "./redaction.ts";

/** In one report. Without this bound, a stranger's flood could push the tenant's history out of the log. */
const MAX_UNPAID_EVENTS = 25;
const MAX_EVENT_LENGTH = 384 * 1024;

function truncated(event: AuditEvent): AuditEvent {
  return { ...event, annotations: { ...event.annotations, "audit.k8s.io/truncated": "true" } };
}

function printWith(event: AuditEvent, { isTruncated, ...objects }: Bodies): string {
  const text = printJson({ ...(isTruncated ? truncated(event) : event), ...objects });
  return text.length > MAX_EVENT_LENGTH ? JSON.stringify(truncated(event)) : text;
}

function keep(exchange: Exchange, policy: AuditPolicy, rule: AuditRule, event: AuditEvent, bodies?: Bodies): void {
  const buffer = ReportBuffer.of(exchange.cluster.address);
  const isRefusal = (event.responseStatus?.code ?? 0) >= 400;
  if (isRefusal && !exchange.ticket.isPaid && ++buffer.unpaidEvents > MAX_UNPAID_EVENTS) {
    buffer.tally.observe("unaudited");
    return;
  }
  const isWanted = (stage: AuditStage): boolean =>
    !policy.omitStages?.includes(stage) && !rule.omitStages?.includes(stage);
  const append = (text: string): void => {
    buffer.append(text);
    buffer.tally.observe(`audited\n${event.level}`);
  };
  if (isWanted("RequestReceived")) {
    const received = { stage: "RequestReceived", stageTimestamp: event.requestReceivedTimestamp };
    append(JSON.stringify({ ...event, ...received, responseStatus: undefined }));
  }
  if (isWanted(event.stage)) append(bodies ? printWith(event, bodies) : JSON.stringify(event));
}

/** Records an answered request as the tenant's policy says. Only reading bodies has to be waited for. */
export function audit(exchange: Exchange, outcome: Outcome): Promise<void> | undefined {
  const { info, cluster } = exchange;
  const { response } = outcome;
  const policy = cluster.tenant.spec.auditPolicy ?? defaultPolicy(response.status);
  const rule = ruleFor(policy, authenticatedUser(exchange, response.status), info);
  if (!rule) return undefined;

  const level = rule.level === "Metadata" || isSensitive(info) ? "Metadata" : rule.level;
  const event = eventOf(exchange, outcome, level);
  if (level === "Metadata") return void keep(exchange, policy, rule, event);
  // These may be streams without end, and reading one would hold it back from the client.
  const isStream = info.subresource === "proxy" || info.subresource === "log";
  const hasAnswer = level === "RequestResponse" && event.stage === "ResponseComplete" && !isStream;
  const omitsManagedFields = rule.omitManagedFields ?? policy.omitManagedFields ?? false;
  return bodiesOf(exchange, hasAnswer ? response : undefined, omitsManagedFields).then((bodies) =>
    keep(exchange, policy, rule, event, bodies),
  );
}
