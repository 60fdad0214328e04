import { type KubeObject, splitApiVersion } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { ResourceSummary } from "../../machinery/resource-summary.ts";
import { COPIED_FIELDS, copiesOf } from "../../machinery/store/copies.ts";
import type { Call } from "../contracts/call.ts";
import type { Resolver } from "../contracts/catalog.ts";
import { grantOf, SHARED_SUBRESOURCES } from "./access.ts";

/** A provider has no bootstrap objects among its copies, and their keys do not show selectors a name or a namespace. */
function asCopies(exportName: string, { bootstrapObjects: _none, ...resource }: Resource<KubeObject>): Resource {
  return {
    ...resource,
    copies: copiesOf(exportName, resource),
    fieldAliases: { ...resource.fieldAliases, ...COPIED_FIELDS },
  };
}

function narrowed(call: Call, summary: ResourceSummary): ResourceSummary[] {
  const grant = grantOf(call, summary);
  if (!grant) return [];
  const verbs = summary.verbs.filter((verb) => grant.verbs.includes(verb));
  const parts = Object.entries(call.viaExport?.provider ? (summary.subresources ?? {}) : {});
  const subresources = Object.fromEntries(parts.filter(([name]) => SHARED_SUBRESOURCES.includes(name)));
  return [{ ...summary, verbs, subresources, scale: call.viaExport?.provider && summary.scale, actions: undefined }];
}

/** What an export's URL serves: of a consumer's own resources below its name, and of the provider's below `*`. */
export function createExportResolver(inConsumer: Resolver, inProvider: Resolver): Resolver {
  const sourceFor = ({ viaExport }: Call): Resolver => (viaExport?.provider ? inConsumer : inProvider);
  const find: Resolver["find"] = async (call, name) => {
    const { viaExport } = call;
    const resource = grantOf(call, name) && (await sourceFor(call).find(call, name));
    return resource && viaExport && !viaExport.provider ? asCopies(viaExport.name.export, resource) : resource;
  };
  return {
    find,
    findStored: find,
    summarize: (call) =>
      sourceFor(call)
        .summarize(call)
        .flatMap((summary) => narrowed(call, summary)),
    publish: (call) =>
      sourceFor(call)
        .publish(call)
        .filter(({ apiVersion, plural }) => grantOf(call, { group: splitApiVersion(apiVersion).group, plural })),
  };
}
