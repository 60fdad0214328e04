import type { Controller } from "../../machinery/controller.ts";
import type { User } from "../../machinery/object.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import { MASTERS } from "../auth/rbac/access.ts";
import { AUTHENTICATED } from "../auth/tokens/credential.ts";
import type { Call } from "../contracts/call.ts";
import { internalCall } from "../contracts/call.ts";
import { Exchange } from "../endpoints/request/call.ts";
import { serve } from "../filters/chain.ts";
import type { Runtime } from "../runtime.ts";
import { Cluster, TenantGone } from "../storage/cluster.ts";

/** What the server gives a job. `fetch` serves the tenant's API in process, with every right. */
export interface JobContext {
  readonly call: Call;
  /** The store that holds the job. */
  readonly store: string;
  fetch(request: Request): Promise<Response>;
}

export async function runJob(
  runtime: Runtime,
  controller: Controller<JobContext>,
  address: TenantAddress,
  store: string,
  key: string,
): Promise<number | undefined> {
  const user: User = {
    username: `system:edgeplane:${controller.name}`,
    groups: [MASTERS, AUTHENTICATED],
  };
  const fetch = async (request: Request): Promise<Response> =>
    serve(new Exchange(runtime, request, { cluster: await Cluster.open(runtime.env, address), user }));
  try {
    // A job sees at least the configuration of the write that queued it.
    const cluster = await Cluster.openCurrent(runtime.env, address);
    return await controller.reconcile(key, { call: internalCall(runtime, cluster, user), store, fetch });
  } catch (error) {
    if (error instanceof TenantGone) return undefined;
    throw error;
  }
}
