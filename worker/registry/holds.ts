// The writes that a tenant does not take while it is being restored or deleted, or while a group changes stores.

import { outsideFinalizersOf } from "../../apis/tenancy/finalizers.ts";
import { tenants } from "../../apis/tenancy/index.ts";
import type { Change } from "../../machinery/controller.ts";
import { forbidden, tryLater } from "../../machinery/status.ts";
import { StaleConfiguration } from "../storage/errors.ts";
import type { Storage } from "../storage/storage.ts";

const RESTORE_RETRY_SECONDS = 5;
/** A controller that runs its finalizers holds an election and reports. */
const OPEN_TO_THE_END = ["events", "leases"];

function addsFinalizer({ previous, next }: Change): boolean {
  const known = outsideFinalizersOf(previous);
  return outsideFinalizersOf(next).some((finalizer) => !known.includes(finalizer));
}

/** It goes by the tenant's record, which the commit must therefore have as a precondition. */
export function assertNotHeld({ call, home, store }: Storage, changes: readonly Change[]): void {
  const { cluster, isInternal } = call;
  const { metadata, holds } = cluster.tenant;
  if (cluster.storeOf(home).name !== store.name) throw new StaleConfiguration();
  if (!holds) return;
  // What the server's own controllers do to stores that are being replaced, they do again to the new ones.
  if (holds.restores?.length && !isInternal)
    throw tryLater("the tenant is being restored, and takes no writes until that has ended", RESTORE_RETRY_SECONDS);
  const creates = changes.some(({ previous }) => !previous);
  if (creates && holds.moving?.includes(home.group))
    throw tryLater(`the group ${home.group} is changing stores, please try again`);
  const addsContent = creates && !isInternal && !OPEN_TO_THE_END.includes(store.name);
  if (holds.isTerminating && (addsContent || changes.some(addsFinalizer)))
    throw forbidden(tenants, metadata.name ?? "", "the tenant is being deleted, and takes no new object or finalizer");
}
