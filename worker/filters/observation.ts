import type { ApiCall } from "../endpoints/request/call.ts";
import type { BuiltinResolver } from "../registry/builtin.ts";
import { CommitAudit } from "./audit/commits.ts";
import { audit } from "./audit/record.ts";
import type { EntranceFilter } from "./filter.ts";
import type { Gates } from "./flowcontrol/gate.ts";
import { Ticket } from "./flowcontrol/ticket.ts";
import type { Reports } from "./metrics/report-buffer.ts";
import { countRequest, reportingFromWatch } from "./metrics/requests.ts";

type Observers = { readonly gates: Gates; readonly reports: Reports; readonly builtin: BuiltinResolver };

/** Audits and counts each request. It runs outside the replays and the timeout, so it sees one final answer. */
export function observation({ gates, reports, builtin }: Observers): EntranceFilter {
  return async (c, next) => {
    const ticket = new Ticket(gates);
    const commits = new CommitAudit(c.env.request);
    c.set("ticket", ticket);
    c.set("commits", commits);
    try {
      await next();
    } finally {
      ticket.close();
    }
    const call = c.get("call") as ApiCall;
    const { res: response, error } = c;
    const { auditId, event: committed } = commits;
    response.headers.set("audit-id", auditId);
    ticket.label(response.headers);
    const reading = audit(reports, call, { auditId, response, error, committed, isPaid: ticket.isPaid });
    if (reading) await reading;
    ticket.count(reports.of(call.cluster.address));
    call.attempt.watching?.(reportingFromWatch(reports, call));
    countRequest(reports, builtin, call, { code: response.status, isPaid: ticket.isPaid });
    // Tokens and keys are no objects, so no commit has carried the event of a change to them.
    if (call.info.path.startsWith("/identity/") && call.request.method !== "GET" && response.ok)
      await reports.flush(call.cluster.address, call.waitUntil);
  };
}
