import type { ApiCall } from "../endpoints/request/call.ts";
import { beginAttempt } from "../endpoints/request/call.ts";
import { keepsChanging } from "../storage/configuration-check.ts";
import { StaleConfiguration, TenantGone, UncertainWrite } from "../storage/errors.ts";
import type { Directory } from "../tenancy/directory.ts";
import { Throttled } from "./flowcontrol/ticket.ts";

/** The first replay has current configuration. Only a broken precondition, such as a namespace that keeps changing, asks for more. */
const MAX_REPLAYS = 20;

/** These tell the client nothing of the tenant. A check that failed would have an uncertain write made a second time. */
const UNCONFIRMED = [StaleConfiguration, TenantGone, Throttled, UncertainWrite];

/** No answer, not even a refusal, leaves until a store has vouched for the configuration behind it. */
async function confirmed(call: ApiCall, serve: (call: ApiCall) => Response | Promise<Response>): Promise<Response> {
  let response: Response;
  try {
    response = await serve(call);
  } catch (error) {
    if (!UNCONFIRMED.some((kind) => error instanceof kind)) await call.cluster.confirm();
    throw error;
  }
  await call.cluster.confirm();
  return response;
}

/** Serves a request under cached configuration, and again from authentication on if that proves stale. */
export async function withConfigurationCheck(
  first: ApiCall,
  directory: Directory | undefined,
  serve: (call: ApiCall) => Response | Promise<Response>,
): Promise<Response> {
  let call = first;
  for (let replays = 0; replays <= MAX_REPLAYS; replays++) {
    try {
      return await confirmed(call, serve);
    } catch (error) {
      let { cluster } = call;
      if (error instanceof TenantGone && directory) {
        directory.forget(call.info);
        cluster = await directory.open(call.info, call.request);
      } else if (error instanceof StaleConfiguration) cluster.beginReplay();
      else throw error;
      call = beginAttempt(first, { ...first, cluster });
    }
  }
  throw keepsChanging();
}
