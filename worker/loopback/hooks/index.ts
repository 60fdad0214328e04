import { type ControllerView, webhookControllers } from "../../../apis/controllers/index.ts";
import { Client } from "../../../client/client.ts";
import type { ControllerId, Hooks } from "../../../controllers/webhook/context.ts";
import { managerOf, usernameOf } from "../../../controllers/webhook/identity.ts";
import { resourcePrefix, splitKey } from "../../../machinery/store/keys.ts";
import { AUTHENTICATED } from "../../auth/tokens/credential.ts";
import { backendsIn } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";
import type { Reports } from "../../filters/metrics/report-buffer.ts";
import type { Loopback } from "../chain.ts";
import { type HookParts, StoredHook } from "./hook.ts";
import { SyncMemory } from "./memory.ts";
import { setbacksOf } from "./setbacks.ts";

export type HooksParts = HookParts & { readonly audited: Loopback; readonly reports: Reports };

const NAMES_PER_PAGE = 500;
/** A controller has no role. Where admission asks for one, as for granting rights, a tenant can bind it to this group. */
const GROUPS = ["system:webhookcontrollers", AUTHENTICATED];

/** `store` is the one whose job is running. */
export function hooksFor(parts: HooksParts, call: Call, store: string): Hooks {
  const { cluster } = call;
  const homeOf = async (_id: ControllerId): Promise<Call | undefined> => call;

  return {
    tenant: cluster.tenant.metadata.name ?? "",
    setbacks: setbacksOf(call, async (id) => (await homeOf(id))?.cluster),

    resource: ({ group, version, plural }) =>
      parts.catalog
        .summarize(call)
        .filter((one) => one.group === group && one.plural === plural && one.version === (version ?? one.version))
        .find(({ apiVersion, verbs }) => verbs.includes("watch") && !backendsIn(cluster.configuration).has(apiVersion)),

    async open(id) {
      const home = await homeOf(id);
      const view = home?.cluster.configuration.get<ControllerView>(webhookControllers, "", id.name);
      if (!home || !view || view.spec.export) return undefined;
      return new StoredHook(parts, { id, call, home, controller: view, memory: await SyncMemory.hold(cluster.share) });
    },

    clientOf(id) {
      const caller = { ...call, user: { username: usernameOf(id), groups: GROUPS } };
      const fetch = (request: Request): Promise<Response> => parts.audited(caller, request);
      return new Client({ server: "https://internal", fetch, fieldManager: managerOf(id), retries: 0 });
    },

    report: () => parts.reports.flush(cluster.address),

    isBeside: (resource) => cluster.storeOf(resource).name === store,

    async namesOf(resource, after) {
      const page = await cluster
        .storeOf(resource)
        .list({ prefix: resourcePrefix(resource) }, { after, limit: NAMES_PER_PAGE });
      if (page.outcome !== "page") throw new Error(`cannot list ${resource.plural}: ${page.outcome}`);
      return { names: page.entries.map(({ key }) => splitKey(key)), next: page.next };
    },

    async queueBeside(resource, jobs) {
      if (jobs.length) await cluster.storeOf(resource).write([], jobs);
    },
  };
}
