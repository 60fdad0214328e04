import type { AuditEvent, AuditLevel, AuditPolicy, AuditRule } from "../../../machinery/audit.ts";
import { printJson } from "../../../machinery/json.ts";
import type { ApiCall } from "../../endpoints/request/call.ts";
import type { Reports } from "../metrics/report-buffer.ts";
import { type Bodies, bodiesOf } from "./bodies.ts";
import { authenticatedUser, eventOf, type Outcome, stageOf } from "./event.ts";
import { defaultPolicy, isRecorded, ruleFor } from "./policy.ts";
import { isSensitive } from "./redaction.ts";

/** In one report. Without this bound, an unauthenticated flood could push the tenant's history out of the log. */
const MAX_UNPAID_EVENTS = 25;
const MAX_EVENT_LENGTH = 384 * 1024;

type Keeping = { readonly policy: AuditPolicy; readonly rule: AuditRule; readonly level: AuditLevel };

function truncated(event: AuditEvent): AuditEvent {
  return { ...event, annotations: { ...event.annotations, "audit.k8s.io/truncated": "true" } };
}

function printWith(event: AuditEvent, { isTruncated, ...objects }: Bodies): string {
  const text = printJson({ ...(isTruncated ? truncated(event) : event), ...objects });
  return text.length > MAX_EVENT_LENGTH ? JSON.stringify(truncated(event)) : text;
}

/** The event is built only if its text is not the one that committed with the write. */
function keep(
  reports: Reports,
  call: ApiCall,
  outcome: Outcome,
  { policy, rule, level }: Keeping,
  bodies?: Bodies,
): void {
  const { response, isPaid, committed } = outcome;
  const buffer = reports.of(call.cluster.address);
  const isRefusal = response.status >= 400;
  if (isRefusal && !isPaid && ++buffer.unpaidEvents > MAX_UNPAID_EVENTS) {
    buffer.tally.observe("unaudited");
    return;
  }
  const append = (text: string, isStored = false): void => {
    reports.append(call.cluster.address, text, isStored);
    buffer.tally.observe(`audited\n${level}`);
  };
  if (isRecorded(policy, rule, "RequestReceived")) {
    const event = eventOf(call, outcome, level);
    const received = { stage: "RequestReceived", stageTimestamp: event.requestReceivedTimestamp };
    append(JSON.stringify({ ...event, ...received, responseStatus: undefined }));
  }
  if (!isRecorded(policy, rule, stageOf(call, outcome))) return;
  if (committed) buffer.sources.add(committed.store);
  if (!bodies && committed?.code === response.status && committed.annotations === call.attempt.annotations.size) {
    append(committed.text, true);
    return;
  }
  // After a failure both stay: one says that the write was made, and the other what the client was told.
  if (committed && !isRefusal) buffer.replaced.push(committed.text);
  const event = eventOf(call, outcome, level);
  append(bodies ? printWith(event, bodies) : JSON.stringify(event));
}

/** Records an answered request as the tenant's policy says. Only reading bodies has to be waited for. */
export function audit(reports: Reports, call: ApiCall, outcome: Outcome): Promise<void> | undefined {
  const { info, cluster } = call;
  const { response } = outcome;
  const policy = cluster.tenant.spec.auditPolicy ?? defaultPolicy(response.status);
  const rule = ruleFor(policy, authenticatedUser(call, response.status), info);
  if (!rule) return undefined;

  const level = rule.level === "Metadata" || isSensitive(info) ? "Metadata" : rule.level;
  if (level === "Metadata") return void keep(reports, call, outcome, { policy, rule, level });
  // These may be streams without end, and reading one would hold it back from the client.
  const isStream = info.subresource === "proxy" || info.subresource === "log";
  const hasAnswer = level === "RequestResponse" && stageOf(call, outcome) === "ResponseComplete" && !isStream;
  const omitsManagedFields = rule.omitManagedFields ?? policy.omitManagedFields ?? false;
  return bodiesOf(call, hasAnswer ? response : undefined, omitsManagedFields).then((bodies) =>
    keep(reports, call, outcome, { policy, rule, level }, bodies),
  );
}
