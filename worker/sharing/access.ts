// What a request to an export's URL may reach. Whatever is not granted here is refused.

import { apiBindings, type ExportName } from "../../apis/kcp/bindings.ts";
import { boundExportIn } from "../../apis/kcp/bound.ts";
import { apiExports, exportIn } from "../../apis/kcp/exports.ts";
import { type Grant, grantFor, isWatchable, verbsOf } from "../../apis/kcp/grants.ts";
import { isVersionOf } from "../../apis/kcp/older-version.ts";
import { splitSchemaName } from "../../apis/kcp/resource-schemas.ts";
import { deepEqual } from "../../machinery/json.ts";
import { qualified } from "../../machinery/object.ts";
import { forbidden, type GroupResource, notFound } from "../../machinery/status.ts";
import type { Access } from "../auth/rbac/access.ts";
import { assertAllowed, isAllowed } from "../auth/rbac/authorize.ts";
import type { Call } from "../contracts/call.ts";
import { nameOf } from "./parts.ts";

/** Any other, such as a service account's `token`, does more than read or change its object. */
export const SHARED_SUBRESOURCES = ["status", "scale"];

const ACROSS_CONSUMERS: Grant = { verbs: ["list", "watch"], selector: [] };

/** `call` is in the provider. Whoever may read anything there may see what there is. */
export function assertMayUseExport(call: Call, name: ExportName, { verb, path }: Access): void {
  const content = { group: apiExports.group, plural: apiExports.plural, subresource: "content", name: name.export };
  const mayDiscover =
    path !== undefined &&
    verb === "get" &&
    ACROSS_CONSUMERS.verbs.some((one) => isAllowed(call, { ...content, verb: one }));
  if (!mayDiscover) assertAllowed(call, { ...content, verb });
  if (!exportIn(call.cluster.configuration, name.export)) throw notFound(apiExports, name.export);
}

export function assertBound({ cluster }: Call, name: ExportName, provider: Call): void {
  const bound = boundExportIn(cluster.configuration, name);
  if (bound?.providerUid === provider.cluster.identity && grantFor(cluster.configuration, bound, apiBindings)) return;
  throw forbidden(apiExports, name.export, `the tenant "${nameOf(cluster)}" is not bound to it`);
}

export function grantOf({ cluster: { configuration }, viaExport }: Call, resource: GroupResource): Grant | undefined {
  if (!viaExport) return undefined;
  if (viaExport.provider) {
    const bound = boundExportIn(configuration, viaExport.name);
    return bound && grantFor(configuration, bound, resource);
  }
  const { group, plural } = resource;
  const { schemas = [], claims = [] } = exportIn(configuration, viaExport.name.export) ?? {};
  const isShared =
    isVersionOf(resource, apiBindings) ||
    schemas.some((schema) => deepEqual(splitSchemaName(schema), { name: plural, group })) ||
    claims.some((claim) => claim.group === group && claim.resource === plural && isWatchable(verbsOf(claim)));
  return isShared ? ACROSS_CONSUMERS : undefined;
}

export function assertGranted(call: Call, { verb, group = "", plural = "", subresource, name = "" }: Access): Grant {
  const resource = { group, plural };
  const grant = grantOf(call, resource);
  const isGranted =
    grant?.verbs.some((granted) => granted === verb) &&
    (!subresource || SHARED_SUBRESOURCES.includes(subresource)) &&
    (!name || name === (grant.name ?? name));
  if (grant && isGranted) return grant;
  const what = `${verb} ${qualified(plural, group)}${subresource ? `/${subresource}` : ""}`;
  const where = call.viaExport?.provider
    ? `in the tenant "${nameOf(call.cluster)}": it reaches its own kinds and binding, and the claims that the tenant has accepted`
    : "across its consumers: it can list and watch its own kinds and bindings, and what it claims with both verbs";
  throw forbidden(resource, name, `the APIExport "${call.viaExport?.name.export}" cannot ${what} ${where}`);
}
