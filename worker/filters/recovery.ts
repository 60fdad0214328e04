import { internalError, StatusError } from "../../machinery/status.ts";
import { respondStatus } from "../endpoints/response/respond.ts";

/** The one place where errors become responses. */
export function recover(error: unknown, request: Request): Response {
  if (error instanceof StatusError) return respondStatus(request, error.toStatus());
  const incident = crypto.randomUUID();
  const { pathname } = new URL(request.url);
  console.error(
    JSON.stringify({
      message: "a request failed",
      incident,
      path: pathname,
      error: (error as Error)?.stack ?? String(error),
    }),
  );
  return respondStatus(
    request,
    internalError(`this is a bug in edgeplane; the server's log has it as ${incident}`).toStatus(),
  );
}
