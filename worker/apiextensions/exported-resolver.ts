import { exportIn } from "../../apis/kcp/exports.ts";
import { apiResourceSchemas, type SchemaView } from "../../apis/kcp/resource-schemas.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { Call } from "../contracts/call.ts";
import type { Resolver } from "../contracts/catalog.ts";
import type { Egress } from "../egress/egress.ts";
import { getObject } from "../storage/objects.ts";
import type { Compiled } from "./compile.ts";
import { type CustomSummary, customResource, inDiscoveryOrder, summaryOf } from "./served.ts";
import { compileShared, type SharedSchemas } from "./shared-schemas.ts";

type Served = { readonly schema: string; readonly uid: string; readonly summary: CustomSummary };

function servedBy({ cluster: { configuration }, viaExport }: Call): Served[] {
  const names = (viaExport && exportIn(configuration, viaExport.name.export)?.schemas) ?? [];
  return names
    .flatMap((schema) => {
      const view = configuration.get<SchemaView>(apiResourceSchemas, "", schema);
      return (
        view?.outline.served.map((one) => ({ schema, uid: view.uid, summary: summaryOf(view.outline, one) })) ?? []
      );
    })
    .sort(inDiscoveryOrder);
}

/** Resolves, in a provider, the kinds of the export whose URL a request came to. */
export function createExportedResolver(egress: Egress, schemas: SharedSchemas): Resolver {
  const resourceOf = (call: Call, { schema, summary }: Served, definition?: Compiled): Resource | undefined =>
    customResource(egress, call, summary, definition, { definedBy: { name: schema, isTerminating: false } });

  const find: Resolver["find"] = async (call, { group, version, plural }) => {
    const served = servedBy(call).find(
      ({ summary }) => summary.group === group && summary.version === version && summary.plural === plural,
    );
    if (!served) return undefined;
    const id = `${call.cluster.address.id} ${served.uid}`;
    return resourceOf(
      call,
      served,
      await schemas.withId(call, id, () => getObject(call, apiResourceSchemas, "", served.schema)),
    );
  };

  return {
    find,
    findStored: find,
    summarize: (call) => servedBy(call).map(({ summary }) => summary),
    publish: (call) =>
      servedBy(call).map((served) => ({
        ...{ apiVersion: served.summary.apiVersion, plural: served.summary.plural },
        schemaVersion: served.uid,
        async load() {
          const schema = await getObject(call, apiResourceSchemas, "", served.schema);
          return resourceOf(call, served, schema && (await compileShared(schema)));
        },
      })),
  };
}
