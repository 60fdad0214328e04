import { tooManyRequests } from "../../machinery/status.ts";
import type { Exchange } from "../endpoints/request/call.ts";
import { StaleConfiguration, TenantGone } from "../storage/cluster.ts";
import { reopenTenant } from "../tenancy/directory.ts";
import { Throttled } from "./flowcontrol/ticket.ts";

/** The first replay has current configuration. Only a broken precondition, such as a namespace that keeps changing, asks for more. */
const MAX_REPLAYS = 20;

/** No answer, not even a refusal, leaves until a store has vouched for the configuration behind it. */
async function confirmed(exchange: Exchange, serve: () => Response | Promise<Response>): Promise<Response> {
  let response: Response;
  try {
    response = await serve();
  } catch (error) {
    if (!(error instanceof StaleConfiguration || error instanceof TenantGone || error instanceof Throttled))
      await exchange.cluster.confirm();
    throw error;
  }
  await exchange.cluster.confirm();
  return response;
}

/** Serves a request under cached configuration, and again from authentication on if that proves stale. */
export async function behindFence(exchange: Exchange, serve: () => Response | Promise<Response>): Promise<Response> {
  const { user } = exchange;
  for (let replays = 0; replays <= MAX_REPLAYS; replays++) {
    try {
      return await confirmed(exchange, serve);
    } catch (error) {
      if (error instanceof TenantGone && !exchange.isInternal) {
        exchange.cluster = await reopenTenant(exchange);
      } else if (!(error instanceof StaleConfiguration)) throw error;
      exchange.user = user;
      exchange.impersonator = undefined;
      exchange.warnings.clear();
      exchange.annotations.clear();
    }
  }
  throw tooManyRequests("the tenant's configuration keeps changing, please try again later", 1);
}
