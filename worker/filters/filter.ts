import type { MiddlewareHandler } from "hono";
import { Hono } from "hono";
import { methodNotAllowed, noSuchPath } from "../../machinery/status.ts";
import type { ApiCall, ApiEnv, Incoming } from "../endpoints/request/call.ts";
import type { CommitAudit } from "./audit/commits.ts";
import type { Ticket } from "./flowcontrol/ticket.ts";

/** The filters that run once. `call` is that of the latest attempt, and is absent until the tenant is known. */
export type EntranceEnv = {
  Bindings: Incoming;
  Variables: { call: ApiCall | undefined; ticket: Ticket; commits: CommitAudit };
};
export type EntranceFilter = MiddlewareHandler<EntranceEnv>;

/** The filters that read the tenant's configuration, and so run again if that proves stale. */
export type AttemptEnv = ApiEnv & { Bindings: { call: ApiCall; ticket?: Ticket } };
export type Filter = MiddlewareHandler<AttemptEnv>;

/** A router for one attempt. Its paths have no tenant prefix, and its errors pass up to the entrance. */
export function attemptRouter(): Hono<AttemptEnv> {
  return new Hono<AttemptEnv>({ getPath: (_request, options) => options?.env?.call.info.path ?? "" })
    .use((c, next) => {
      c.set("call", c.env.call);
      return next();
    })
    .notFound(({ env: { call } }) => {
      throw /^\/apis?(\/|$)/.test(call.info.path) && call.request.method !== "GET" ? methodNotAllowed() : noSuchPath();
    })
    .onError((error) => {
      throw error;
    });
}

/** Several filters as one. Hono spends six promises on each, which the filters of every request can do without. */
export function inOrder(...filters: readonly Filter[]): Filter {
  return filters.reduceRight((rest, filter) => (c, next) => filter(c, () => rest(c, next) as Promise<void>));
}
