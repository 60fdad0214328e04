import { audit } from "./audit/record.ts";
import type { Filter } from "./filter.ts";
import { ReportBuffer } from "./metrics/report-buffer.ts";
import { countRequest } from "./metrics/requests.ts";

const MAX_AUDIT_ID_LENGTH = 128;

/** Audits and counts each request. It runs outside the configuration check and the timeout, so it sees one final answer. */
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
  const auditId = request.headers.get("audit-id")?.slice(0, MAX_AUDIT_ID_LENGTH) || crypto.randomUUID();
  response.headers.set("audit-id", auditId);
  ticket.label(response.headers);
  const reading = audit(exchange, { auditId, response, error });
  if (reading) await reading;
  ticket.count(ReportBuffer.of(exchange.cluster.address));
  countRequest(exchange, response.status);
};
