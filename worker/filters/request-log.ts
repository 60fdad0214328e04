import type { Clock } from "../../machinery/clock.ts";
import { ANONYMOUS } from "../auth/tokens/credential.ts";
import type { EntranceFilter } from "./filter.ts";

/** One line of JSON for each request. It runs outermost, to see the final status and who the caller turned out to be. */
export function requestLog(now: Clock): EntranceFilter {
  return async (c, next) => {
    await next();
    const { info, request, receivedAt } = c.env;
    const { verb, path } = info;
    const { cluster, attempt } = c.get("call") ?? {};
    const tenant = cluster?.tenant.metadata.name ?? info.tenant;
    const user = (attempt?.impersonated ?? attempt?.authenticated ?? ANONYMOUS.user).username;
    const userAgent = request.headers.get("user-agent");
    console.log(JSON.stringify({ tenant, user, verb, path, status: c.res.status, ms: now() - receivedAt, userAgent }));
  };
}
