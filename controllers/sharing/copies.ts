import {
  apiBindings,
  type ExportName,
  exportNamedBy,
  parseExportName,
  printExportName,
} from "../../apis/kcp/bindings.ts";
import { type BoundExportSpec, boundExportsIn } from "../../apis/kcp/bound.ts";
import { grantFor, isWatchable } from "../../apis/kcp/grants.ts";
import { isVersionOf } from "../../apis/kcp/older-version.ts";
import type { APIBinding } from "../../apis/kcp/types.ts";
import { tenantRecordOf } from "../../apis/tenancy/record.ts";
import type { Change, Controller, Trigger } from "../../machinery/controller.ts";
import { deepEqual } from "../../machinery/json.ts";
import { selects } from "../../machinery/selectors/selector.ts";
import type { GroupResource } from "../../machinery/status.ts";
import { COPYING_JOB } from "../../machinery/store/copies.ts";
import { placement } from "../../machinery/store/placement.ts";
import type { ControllerContext } from "../context.ts";

/** Writes within this time are copied together, which keeps the copying from slowing a busy writer. */
const GATHER_MS = 15;
/** Longer than any request takes. */
const AFTER_OLD_REQUESTS_MS = 65_000;

function isShared({ resource, previous, next, configuration }: Change, bound: BoundExportSpec): boolean {
  const { group, plural } = resource;
  // An Event may be claimed in one group and written in the other.
  const aliases = resource.conversion ? bound.claims.filter((claim) => claim.resource === plural) : [];
  return [group, ...aliases.map((claim) => claim.group)].some((claimed) => {
    const grant = grantFor(configuration, bound, { group: claimed, plural });
    return (
      grant &&
      isWatchable(grant.verbs) &&
      [previous, next].some((one) => one && selects(grant.selector, one.metadata.labels))
    );
  });
}

function keyFor({ configuration }: Change, name: ExportName, resource: GroupResource): string {
  return `${printExportName(name)} ${placement(resource, tenantRecordOf(configuration).spec.ownStores ?? [])}`;
}

/** A write that was judged before a claim applied queues no job, and may commit after the first copies were made. */
function afterNewClaims(change: Change): Trigger[] {
  const [previous, next] = [change.previous, change.next] as (APIBinding | undefined)[];
  const claims = next?.status?.appliedPermissionClaims ?? [];
  if (!next || deepEqual(previous?.status?.appliedPermissionClaims, claims)) return [];
  const name = exportNamedBy(next.spec.reference.export, change.configuration);
  const keys = claims.map(({ group, resource }) => keyFor(change, name, { group, plural: resource }));
  return keys.map((key) => ({ key, lane: "late", dueAt: change.now + AFTER_OLD_REQUESTS_MS }));
}

/** Copies what a consumer shares into its providers' stores, from the log of the store that was written. */
export const exportCopying: Controller<ControllerContext> = {
  name: COPYING_JOB,

  triggers: (change) =>
    boundExportsIn(change.configuration)
      .filter((bound) => isShared(change, bound))
      .map((bound): Trigger => ({ key: keyFor(change, bound, change.resource), dueAt: change.now + GATHER_MS }))
      .concat(isVersionOf(change.resource, apiBindings) ? afterNewClaims(change) : []),

  async reconcile(key, { sharing, now }) {
    const [name = "", store = ""] = key.split(" ");
    return (await sharing.copy(parseExportName(name), store)) ? undefined : now();
  },
};
