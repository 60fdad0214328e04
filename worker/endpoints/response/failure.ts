import type { Status } from "../../../machinery/generated/meta.v1.ts";
import { internalError, StatusError } from "../../../machinery/status.ts";
import { respondStatus } from "./respond.ts";

/** What the client is told of an error. Anything but a `StatusError` is a bug, which goes to the log. */
export function statusOfFailure(error: unknown, request: Request): Status {
  if (error instanceof StatusError) return error.toStatus();
  const incident = crypto.randomUUID();
  const path = new URL(request.url).pathname;
  console.error(
    JSON.stringify({ message: "a request failed", incident, path, error: (error as Error)?.stack ?? String(error) }),
  );
  return internalError(`this is a bug in edgeplane; the server's log has it as ${incident}`).toStatus();
}

/** The one place where errors become responses. */
export function respondFailure(error: unknown, request: Request): Response {
  return respondStatus(request, statusOfFailure(error, request));
}
