import type { TenantLimits } from "../../../apis/tenancy/index.ts";
import { qualified } from "../../../machinery/object.ts";
import { splitKey } from "../../../machinery/store/keys.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import { records } from "../../../machinery/store/records.ts";
import type { StoreUsage } from "../../../machinery/store/reports.ts";
import { billedIn } from "../../../machinery/usage.ts";
import type { Cluster } from "../../contracts/cluster.ts";
import { TenantGone } from "../../storage/errors.ts";
import { JSON_TYPE } from "../request/media.ts";
import { answer } from "../response/respond.ts";

export type Figures = Omit<StoreUsage, "census" | "reading">;
export type TenantUsage = Figures & {
  readonly apiVersion: string;
  readonly kind: "TenantUsage";
  readonly metadata: { readonly name?: string; readonly uid?: string };
  readonly requests: number;
  /** In milliseconds. */
  readonly work: number;
  readonly limits: TenantLimits;
  readonly stores: readonly (Figures & { readonly name: string })[];
  /** Objects by resource, such as `deployments.apps`. */
  readonly resources: Readonly<Record<string, number>>;
};

/** Asks each store that the tenant has ever used. */
export async function usageOf(cluster: Cluster): Promise<TenantUsage> {
  const stores = await Promise.all(
    (await cluster.storesInUse()).map(async (store) => {
      const usage = await store.call((stub) => stub.usage());
      if ("outcome" in usage) throw new TenantGone();
      return { name: store.name, ...usage };
    }),
  );
  const total = (figure: keyof Figures): number => stores.reduce((sum, store) => sum + store[figure], 0);
  const resources = stores
    .flatMap(({ census }) => census.map(([prefix, objects]) => ({ ...splitKey(prefix), objects })))
    .filter(({ group }) => group !== records("").group);
  const { requests, work } = billedIn(await cluster.store(MAIN).call((main) => main.counters()));
  const { metadata, spec } = cluster.tenant;
  return {
    apiVersion: "tenancy.edgeplane.dev/v1",
    kind: "TenantUsage",
    metadata: { name: metadata.name, uid: metadata.uid },
    objects: total("objects"),
    bytes: total("bytes"),
    databaseBytes: total("databaseBytes"),
    rowsWritten: total("rowsWritten"),
    watches: total("watches"),
    requests,
    work,
    limits: spec.limits,
    stores: stores.map(({ census: _census, reading: _reading, ...figures }) => figures),
    resources: Object.fromEntries(resources.map(({ group, plural, objects }) => [qualified(plural, group), objects])),
  };
}

export async function serveUsage(cluster: Cluster): Promise<Response> {
  return answer(`${JSON.stringify(await usageOf(cluster))}\n`, JSON_TYPE);
}
