import { boundExportIn } from "../../../apis/kcp/bound.ts";
import { type ControllerView, webhookControllers } from "../../../apis/webhookcontrollers/index.ts";
import { Client } from "../../../client/client.ts";
import type { ControllerId, Hooks } from "../../../controllers/webhook/context.ts";
import { managerOf, usernameOf } from "../../../controllers/webhook/identity.ts";
import { covers } from "../../../controllers/webhook/triggers.ts";
import { resourcePrefix, splitKey } from "../../../machinery/store/keys.ts";
import { WORK_SERIES } from "../../../machinery/work.ts";
import { AUTHENTICATED } from "../../auth/tokens/credential.ts";
import { backendsIn } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";
import type { Reports } from "../../filters/metrics/report-buffer.ts";
import type { Shares } from "../../platform/shares/index.ts";
import { isLetIn } from "../../sharing/entry.ts";
import type { Directory } from "../../tenancy/directory.ts";
import type { Loopback } from "../chain.ts";
import { type HookParts, readableOf, StoredHook } from "./hook.ts";
import { SyncMemory } from "./memory.ts";
import { setbacksOf } from "./setbacks.ts";

export interface HooksParts extends HookParts {
  readonly directory: Directory;
  readonly reports: Reports;
  readonly shares: Shares;
  /** The two audited chains: all of a tenant's API, and what an export reaches of it. */
  readonly inTenant: Loopback;
  readonly inConsumer: Loopback;
}

const NAMES_PER_PAGE = 500;
/** No request may ever come to report a controller's work, but a report costs a row. */
const REPORTED_WORK_MS = 50;
/** A controller has no role. Where admission asks for one, as for granting rights, a tenant can bind it to this group. */
const GROUPS = ["system:webhookcontrollers", AUTHENTICATED];

/** The call with which a controller works in a tenant, if it does. A provider's goes by the tenant's own binding. */
function callOf(call: Call, home: Call, { provider }: ControllerId, { spec }: ControllerView): Call | undefined {
  if (!provider || !spec.export) return provider || spec.export ? undefined : call;
  const name = { provider, export: spec.export };
  const isBound = boundExportIn(call.cluster.configuration, name)?.providerUid === home.cluster.identity;
  return isBound ? { ...call, viaExport: { name, provider: home } } : undefined;
}

/** `store` is the one whose job is running. */
export function hooksFor(parts: HooksParts, call: Call, store: string): Hooks {
  const { cluster } = call;

  async function homeOf({ provider }: ControllerId): Promise<Call | undefined> {
    const home = provider ? await parts.directory.findLatest(provider) : cluster;
    return home && { ...call, cluster: home };
  }

  function clientOf(id: ControllerId, { viaExport }: Call = call): Client {
    const caller = { ...call, viaExport, user: { username: usernameOf(id), groups: GROUPS } };
    const fetch = (request: Request): Promise<Response> =>
      (viaExport ? parts.inConsumer : parts.inTenant)(caller, request);
    return new Client({ server: "https://internal", fetch, fieldManager: managerOf(id), retries: 0 });
  }

  return {
    tenant: cluster.tenant.metadata.name ?? "",
    setbacks: setbacksOf(call, async (id) => (await homeOf(id))?.cluster),

    resource: ({ group, version, plural }) =>
      parts.catalog
        .summarize(call)
        .filter((one) => one.group === group && one.plural === plural && one.version === (version ?? one.version))
        .find(({ apiVersion, verbs }) => verbs.includes("watch") && !backendsIn(cluster.configuration).has(apiVersion)),

    async open(id, parents) {
      const home = await homeOf(id);
      const controller = home?.cluster.configuration.get<ControllerView>(webhookControllers, "", id.name);
      // The name may have passed to a controller of other parents.
      if (!home || !controller || !covers(controller.spec.for, parents)) return undefined;
      const inTenant = callOf(call, home, id, controller);
      if (!inTenant || !readableOf(inTenant, parents)) return undefined;
      // A clone has its source's binding, and its jobs may run before the one that finds out whether it may bind.
      if (inTenant.viaExport && !(await isLetIn(cluster, home.cluster, inTenant.viaExport.name))) return undefined;
      const posting = { id, controller, call: inTenant, home, memory: await SyncMemory.hold(home.cluster.share) };
      return new StoredHook(parts, posting, clientOf(id, inTenant));
    },

    clientOf,

    report() {
      const { meter } = parts.shares.of(cluster.address.id);
      if (meter.unreportedMs >= REPORTED_WORK_MS)
        parts.reports.of(cluster.address).tally.add([[WORK_SERIES, [meter.takeUnreported()]]]);
      return parts.reports.flush(cluster.address);
    },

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
