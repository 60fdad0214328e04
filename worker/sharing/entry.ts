// Whether a tenant may have an export.

import { type ExportName, listingOf } from "../../apis/kcp/bindings.ts";
import { type BoundExportSpec, isBuiltInGroup } from "../../apis/kcp/bound.ts";
import { apiExports } from "../../apis/kcp/exports.ts";
import { consumerUser } from "../../apis/kcp/grants.ts";
import { hashOf } from "../../apis/kcp/hash.ts";
import type { Resource } from "../../machinery/resource.ts";
import { authorize } from "../auth/rbac/authorize.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { readMember } from "./members.ts";
import { type Obstacle, type Offer, offerIn } from "./offer.ts";
import { nameOf } from "./parts.ts";

export type Entry = { readonly provider: Cluster; readonly offer: Offer; readonly identityHash: string };

export const NOT_ALLOWED = "PermissionDenied";

export function mayBind(consumer: Cluster, provider: Cluster | undefined, name: ExportName): boolean {
  if (name.provider === nameOf(consumer) || listingOf(consumer.configuration, name)) return true;
  const access = { verb: "bind", group: apiExports.group, plural: apiExports.plural, name: name.export };
  return provider !== undefined && authorize(provider.configuration, consumerUser(nameOf(consumer)), access).isAllowed;
}

/** A tenant that was let in once stays in, though its right to bind is taken away. */
export async function isLetIn(consumer: Cluster, provider: Cluster, name: ExportName): Promise<boolean> {
  if (mayBind(consumer, provider, name)) return true;
  return (await readMember(provider, name.export, nameOf(consumer))).value?.uid === consumer.identity;
}

/** It is the same whether the export exists or not, so a stranger learns nothing from it. */
export function bindRefusal(consumer: Cluster, name: ExportName): string {
  const { username } = consumerUser(nameOf(consumer));
  return `the tenant "${name.provider}" has not given the user "${username}" the verb "bind" on the APIExport "${name.export}"`;
}

export async function seekEntry(
  builtin: readonly Resource[],
  consumer: Cluster,
  provider: Cluster | undefined,
  name: ExportName,
  bound: BoundExportSpec | undefined,
): Promise<Entry | Obstacle> {
  const offer = provider && offerIn(provider.configuration, name.export);
  if (!provider || !offer)
    return { reason: "APIExportNotFound", message: `the tenant "${name.provider}" has no APIExport "${name.export}"` };

  // An export's UID is known only to its provider, and a restore brings it back.
  const identityHash = await hashOf(offer.uid);
  if (bound && bound.providerUid !== provider.identity && bound.identityHash !== identityHash) {
    const message = `the tenant that was bound is gone, and "${name.provider}" is now the name of another`;
    return { reason: "APIExportReplaced", message };
  }
  const { jurisdiction } = consumer.address;
  if (jurisdiction && jurisdiction !== provider.address.jurisdiction) {
    const message = `the provider keeps copies of the shared objects, and is not in the jurisdiction "${jurisdiction}"`;
    return { reason: "JurisdictionMismatch", message };
  }
  if (!(await isLetIn(consumer, provider, name))) return { reason: NOT_ALLOWED, message: bindRefusal(consumer, name) };
  // A restore runs no admission, and such a schema would give the provider a built-in resource without any claim.
  const usurper = Object.values(offer.found).find((view) => view && isBuiltInGroup(builtin, view.outline.group));
  if (usurper)
    return { reason: "BuiltInGroup", message: `the export's ${usurper.outline.name} is in a built-in group` };
  return { provider, offer, identityHash };
}
