import { valueAt } from "../../../machinery/json.ts";
import { type Backend, backendsIn } from "../../config/api-services.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import type { OpenApiAssets } from "../openapi/assets.ts";
import type { MadeDocuments } from "../openapi/made-documents.ts";
import { type Foreign, serveOpenApi } from "../openapi/serve.ts";
import type { ApiCall } from "../request/call.ts";
import type { Document } from "./aggregator.ts";
import { AGGREGATOR } from "./aggregator.ts";
import type { DocumentCache } from "./documents.ts";
import { type Share, V2_SHARE, withShares } from "./openapi-v2.ts";
import type { AggregationProxy } from "./proxy.ts";

const V3_PREFIX = "/openapi/v3/apis/";

const HAS_V3: Document<boolean> = {
  limits: { timeoutMs: 2000, maxBytes: 1024 * 1024 },
  path: () => "/openapi/v3",
  extract: (index, { apiVersion }) => valueAt(index, ["paths", `apis/${apiVersion}`]) !== undefined,
};

async function foreignAt(documents: DocumentCache, call: ApiCall, backends: readonly Backend[]): Promise<Foreign> {
  if (call.info.path === "/openapi/v3") {
    const hasV3 = await Promise.all(backends.map((backend) => documents.get(call, backend, HAS_V3)));
    return { roots: backends.filter((_, i) => hasV3[i]?.value).map(({ apiVersion }) => `apis/${apiVersion}`) };
  }
  if (call.info.path !== "/openapi/v2") return {};
  const shares: Share[] = [];
  // One at a time: together, the whole documents may not fit in memory.
  for (const backend of backends) {
    const { value } = await documents.get(call, backend, V2_SHARE);
    if (value) shares.push(value);
  }
  return { schemaVersion: JSON.stringify(shares), merge: (local) => withShares(local, shares) };
}

type OpenApiSources = {
  readonly catalog: Catalog;
  readonly assets: OpenApiAssets;
  readonly proxy: AggregationProxy;
  readonly documents: DocumentCache;
  readonly made: MadeDocuments;
};

/** The local documents, less what has been handed over, and with what the backends publish in its place. */
export async function serveMergedOpenApi(
  { catalog, assets, proxy, documents, made }: OpenApiSources,
  call: ApiCall,
): Promise<Response> {
  const { request, info, cluster } = call;
  const backends = backendsIn(cluster.configuration);
  const backend = info.path.startsWith(V3_PREFIX) && backends.get(info.path.slice(V3_PREFIX.length));
  if (backend) return proxy.handOver(call, backend, AGGREGATOR, info.path);
  const local = catalog.publish(call).filter(({ apiVersion }) => !backends.has(apiVersion));
  const foreign = backends.size ? await foreignAt(documents, call, [...backends.values()]) : {};
  return serveOpenApi(
    request,
    info.path,
    local,
    assets,
    (version, print) => made.bodyOf(call, version, print),
    foreign,
  );
}
