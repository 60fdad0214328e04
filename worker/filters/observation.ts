import type { ApiCall } from "../endpoints/request/call.ts";
import type { BuiltinResolver } from "../registry/builtin.ts";
import { audit } from "./audit/record.ts";
import type { EntranceFilter } from "./filter.ts";
import type { Gates } from "./flowcontrol/gate.ts";
import { Ticket } from "./flowcontrol/ticket.ts";
import type { Reports } from "./metrics/report-buffer.ts";
import { countRequest } from "./metrics/requests.ts";

const MAX_AUDIT_ID_LENGTH = 128;

type Observers = { readonly gates: Gates; readonly reports: Reports; readonly builtin: BuiltinResolver };

/** Audits and counts each request. It runs outside the replays and the timeout, so it sees one final answer. */
export function observation({ gates, reports, builtin }: Observers): EntranceFilter {
  return async (c, next) => {
    const ticket = new Ticket(gates);
    c.set("ticket", ticket);
    try {
      await next();
    } finally {
      ticket.close();
    }
    const call = c.get("call") as ApiCall;
    const { res: response, error } = c;
    const auditId = call.request.headers.get("audit-id")?.slice(0, MAX_AUDIT_ID_LENGTH) || crypto.randomUUID();
    response.headers.set("audit-id", auditId);
    ticket.label(response.headers);
    const reading = audit(reports, call, { auditId, response, error, isPaid: ticket.isPaid });
    if (reading) await reading;
    ticket.count(reports.of(call.cluster.address));
    countRequest(reports, builtin, call, { code: response.status, isPaid: ticket.isPaid });
  };
}
