import type { Status } from "../machinery/generated/meta.v1.ts";
import { isObject, parseJson } from "../machinery/json.ts";
import { StatusError } from "../machinery/status.ts";
import { messageOf } from "../machinery/text.ts";

/** No whole answer arrived, so a write may or may not have happened. A refusal is a `StatusError`. */
export class NetworkError extends Error {
  override readonly name = "NetworkError";

  constructor(url: string, cause: unknown) {
    super(`no answer from ${url}: ${messageOf(cause)}`, { cause });
  }
}

const REASONS: Readonly<Record<number, string>> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  406: "NotAcceptable",
  409: "Conflict",
  410: "Gone",
  413: "RequestEntityTooLarge",
  415: "UnsupportedMediaType",
  422: "Invalid",
  429: "TooManyRequests",
  500: "InternalError",
  503: "ServiceUnavailable",
  504: "Timeout",
};
const MAX_QUOTED_BODY_LENGTH = 1024;

export function fromStatus({ code = 500, reason, message = "", details }: Partial<Status>): StatusError {
  return new StatusError(code, reason || REASONS[code], message, details);
}

function statusIn(text: string): Partial<Status> | undefined {
  try {
    const body = parseJson(text);
    return isObject(body) && body.kind === "Status" ? (body as Status) : undefined;
  } catch {
    return undefined;
  }
}

/** The header holds seconds or a date. */
function retryAfterSeconds(header: string | null): number | undefined {
  if (!header) return undefined;
  const seconds = /^\d+$/.test(header) ? Number(header) : Math.ceil((Date.parse(header) - Date.now()) / 1000);
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

/** Proxies, and some of the server's own filters, refuse in plain text. */
export function refusal({ status: code, headers }: Response, text: string): StatusError {
  const status = statusIn(text) ?? { message: text.trim().slice(0, MAX_QUOTED_BODY_LENGTH) || `HTTP status ${code}` };
  const seconds = retryAfterSeconds(headers.get("Retry-After"));
  const details = seconds === undefined ? status.details : { ...status.details, retryAfterSeconds: seconds };
  return fromStatus({ ...status, code, details });
}
