import type { AuditEvent, AuditPolicy, AuditRule, AuditStage } from "../../../machinery/audit.ts";
import { printJson } from "../../../machinery/json.ts";
import type { ApiCall } from "../../endpoints/request/call.ts";
import type { Reports } from "../metrics/report-buffer.ts";
import { type Bodies, bodiesOf } from "./bodies.ts";
import { authenticatedUser, eventOf, type Outcome } from "./event.ts";
import { defaultPolicy, ruleFor } from "./policy.ts";
import { isSensitive } from "./redaction.ts";

/** In one report. Without this bound, an unauthenticated flood could push the tenant's history out of the log. */
const MAX_UNPAID_EVENTS = 25;
const MAX_EVENT_LENGTH = 384 * 1024;

type Keeping = { readonly policy: AuditPolicy; readonly rule: AuditRule; readonly isPaid: boolean };

function truncated(event: AuditEvent): AuditEvent {
  return { ...event, annotations: { ...event.annotations, "audit.k8s.io/truncated": "true" } };
}

function printWith(event: AuditEvent, { isTruncated, ...objects }: Bodies): string {
  const text = printJson({ ...(isTruncated ? truncated(event) : event), ...objects });
  return text.length > MAX_EVENT_LENGTH ? JSON.stringify(truncated(event)) : text;
}

function keep(
  reports: Reports,
  call: ApiCall,
  { policy, rule, isPaid }: Keeping,
  event: AuditEvent,
  bodies?: Bodies,
): void {
  const buffer = reports.of(call.cluster.address);
  const isRefusal = (event.responseStatus?.code ?? 0) >= 400;
  if (isRefusal && !isPaid && ++buffer.unpaidEvents > MAX_UNPAID_EVENTS) {
    buffer.tally.observe("unaudited");
    return;
  }
  const isWanted = (stage: AuditStage): boolean =>
    !policy.omitStages?.includes(stage) && !rule.omitStages?.includes(stage);
  const append = (text: string): void => {
    reports.append(call.cluster.address, text);
    buffer.tally.observe(`audited\n${event.level}`);
  };
  if (isWanted("RequestReceived")) {
    const received = { stage: "RequestReceived", stageTimestamp: event.requestReceivedTimestamp };
    append(JSON.stringify({ ...event, ...received, responseStatus: undefined }));
  }
  if (isWanted(event.stage)) append(bodies ? printWith(event, bodies) : JSON.stringify(event));
}

/** Records an answered request as the tenant's policy says. Only reading bodies has to be waited for. */
export function audit(reports: Reports, call: ApiCall, outcome: Outcome): Promise<void> | undefined {
  const { info, cluster } = call;
  const { response, isPaid } = outcome;
  const policy = cluster.tenant.spec.auditPolicy ?? defaultPolicy(response.status);
  const rule = ruleFor(policy, authenticatedUser(call, response.status), info);
  if (!rule) return undefined;

  const level = rule.level === "Metadata" || isSensitive(info) ? "Metadata" : rule.level;
  const event = eventOf(call, outcome, level);
  if (level === "Metadata") return void keep(reports, call, { policy, rule, isPaid }, event);
  // These may be streams without end, and reading one would hold it back from the client.
  const isStream = info.subresource === "proxy" || info.subresource === "log";
  const hasAnswer = level === "RequestResponse" && event.stage === "ResponseComplete" && !isStream;
  const omitsManagedFields = rule.omitManagedFields ?? policy.omitManagedFields ?? false;
  return bodiesOf(call, hasAnswer ? response : undefined, omitsManagedFields).then((bodies) =>
    keep(reports, call, { policy, rule, isPaid }, event, bodies),
  );
}
