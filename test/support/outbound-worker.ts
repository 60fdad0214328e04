// The real worker, with two more paths through which a test drives its outbound calls.

import { parseOptions } from "../../apis/config/options.ts";
import worker from "../../worker/index.ts";
import { createOutbound, OutboundError } from "../../worker/platform/outbound.ts";

export * from "../../worker/index.ts";

export default {
  async fetch(request: Request, env: { EDGEPLANE_OPTIONS: unknown }, context: ExecutionContext): Promise<Response> {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname !== "/outbound" && pathname !== "/unchecked") return worker.fetch(request, env, context);
    const { target, init } = JSON.parse(searchParams.get("call") ?? "");
    try {
      if (pathname === "/unchecked") return await fetch(target.url);
      const defaults = { tenant: "acme", timeoutMs: 20_000, maxBytes: 1 << 20 };
      return await createOutbound(env, parseOptions(env.EDGEPLANE_OPTIONS)).fetch(target, { ...defaults, ...init });
    } catch (error) {
      const fault = error instanceof OutboundError ? error.fault : undefined;
      return Response.json({ fault, message: String(error) }, { status: 599 });
    }
  },
};
