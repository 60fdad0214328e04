import { audit } from "./audit/record.ts";
import type { Filter } from "./filter.ts";
import { Ledger } from "./metrics/report-buffer.ts";
import { countRequest } from "./metrics/requests.ts";

const LONGEST_AUDIT_ID = 128;

/** Audits and counts each request. It runs outside the fence and the timeout, so it sees one final answer. */
export const observation: Filter = async (c, next) => {
  const exchange = c.env;
  if (exchange.isInternal) return next();
  const { ticket, request } = exchange;
  try {
    await next();
  } finally {
    ticket.close();
  }

  const { res: response, error } = c;
  const auditId = request.headers.get("audit-id")?.slice(0, LONGEST_AUDIT_ID) || crypto.randomUUID();
  response.headers.set("audit-id", auditId);
  ticket.label(response.headers);
  const reading = audit(exchange, { auditId, response, error });
  if (reading) await reading;
  ticket.count(Ledger.of(exchange.cluster.address));
  countRequest(exchange, response.status);
};
