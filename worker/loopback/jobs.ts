import { resourceQuotas } from "../../apis/core/resource-quotas.ts";
import { Client } from "../../client/client.ts";
import type { Aggregation } from "../../controllers/aggregation/context.ts";
import type { ControllerContext, Definitions } from "../../controllers/context.ts";
import type { Sharing } from "../../controllers/sharing/context.ts";
import type { Tenancy } from "../../controllers/tenancy/context.ts";
import type { TrustUpkeep } from "../../controllers/trust.ts";
import type { Hooks } from "../../controllers/webhook/context.ts";
import type { Clock } from "../../machinery/clock.ts";
import { type Controller, jobKind, type RunningJob } from "../../machinery/controller.ts";
import type { Recount } from "../admission/quota/recount.ts";
import { MASTERS } from "../auth/rbac/access.ts";
import { AUTHENTICATED } from "../auth/tokens/credential.ts";
import { type Call, internalCall, type RunJob } from "../contracts/call.ts";
import type { Catalog } from "../contracts/catalog.ts";
import { isRace } from "../registry/update.ts";
import { unlessGone } from "../storage/errors.ts";
import { listObjects } from "../storage/objects.ts";
import { queueJobs } from "../storage/queue.ts";
import type { Loopback } from "./chain.ts";
import { AGGREGATED_HOST } from "./chain.ts";
import { StoreInventory } from "./inventory.ts";
import type { JobContext } from "./job-context.ts";
import { recordsIn } from "./records.ts";

export interface JobParts {
  readonly controllers: readonly Controller<JobContext>[];
  readonly loopback: Loopback;
  readonly catalog: Catalog;
  readonly now: Clock;
  definitionsFor(call: Call): Definitions;
  tenancyFor(call: Call): Tenancy;
  trustFor(call: Call): TrustUpkeep;
  aggregationFor(call: Call): Aggregation;
  sharingFor(call: Call): Sharing;
  hooksFor(call: Call, store: string): Hooks;
  readonly usage: ControllerContext["usage"];
  readonly recount: Recount;
}

async function recountQuotas(recount: Recount, call: Call, namespace: string): Promise<boolean> {
  let isSettled = true;
  for (const quota of await listObjects(call, resourceQuotas, namespace)) {
    await recount(call, quota).catch((error) => {
      if (!isRace(error)) throw error;
      isSettled = false;
    });
  }
  return isSettled;
}

function contextOf(parts: JobParts, call: Call, store: string, { kind, hold }: RunningJob): JobContext {
  const { cluster, now } = call;
  const fetch = (request: Request): Promise<Response> => parts.loopback(call, request);
  const clientOf = (host: string): Client =>
    new Client({ server: `https://${host}`, fetch, fieldManager: "edgeplane", retries: 0 });
  return {
    call,
    now,
    client: clientOf("internal"),
    aggregatedClient: () => clientOf(AGGREGATED_HOST),
    get configuration() {
      return cluster.configuration;
    },
    simulation: cluster.tenant.spec.simulation,
    records: recordsIn(cluster),
    inventory: new StoreInventory(parts.catalog, call, store),
    definitions: parts.definitionsFor(call),
    tenancy: parts.tenancyFor(call),
    trust: parts.trustFor(call),
    aggregation: parts.aggregationFor(call),
    usage: parts.usage,
    sharing: parts.sharingFor(call),
    hooks: parts.hooksFor(call, store),
    hold: (until) => hold?.(until),
    recountQuotas: (namespace) => recountQuotas(parts.recount, call, namespace),
    queue: (keys) => queueJobs(cluster.store(store), kind, keys),
  };
}

export function createJobRunner(parts: JobParts): RunJob {
  return async (cluster, store, job) => {
    const { kind, key } = job;
    const controller = parts.controllers.find(({ name }) => kind === name || kind.startsWith(jobKind(name, "")));
    // A later release may have queued it, so it is kept.
    if (!controller) throw new Error(`no controller is named ${kind}`);
    const user = { username: `system:edgeplane:${controller.name}`, groups: [MASTERS, AUTHENTICATED] };
    try {
      // A job sees at least the configuration of the write that queued it.
      const call = internalCall(await cluster.latest(), { user, now: parts.now });
      return await controller.reconcile(key, contextOf(parts, call, store, job));
    } catch (error) {
      return unlessGone(error);
    }
  };
}
