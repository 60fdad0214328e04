import { valueAt } from "../../../machinery/json.ts";
import { type Backend, backendsIn } from "../../config/api-services.ts";
import { publishResources } from "../../registry/catalog.ts";
import { type Foreign, serveOpenApi } from "../openapi/serve.ts";
import type { Exchange } from "../request/call.ts";
import { AGGREGATOR } from "./call-backend.ts";
import { type Document, knownDocument } from "./documents.ts";
import { type Share, V2_SHARE, withShares } from "./openapi-v2.ts";
import { handOver } from "./proxy.ts";

const V3_PREFIX = "/openapi/v3/apis/";

const HAS_V3: Document<boolean> = {
  limits: { timeoutMs: 2000, maxBytes: 1024 * 1024 },
  path: () => "/openapi/v3",
  extract: (index, { apiVersion }) => valueAt(index, ["paths", `apis/${apiVersion}`]) !== undefined,
};

async function foreignAt(exchange: Exchange, backends: readonly Backend[]): Promise<Foreign> {
  if (exchange.info.path === "/openapi/v3") {
    const hasV3 = await Promise.all(backends.map((backend) => knownDocument(exchange, backend, HAS_V3)));
    return { roots: backends.filter((_, i) => hasV3[i]?.value).map(({ apiVersion }) => `apis/${apiVersion}`) };
  }
  if (exchange.info.path !== "/openapi/v2") return {};
  const shares: Share[] = [];
  // One at a time: together, the whole documents may not fit in memory.
  for (const backend of backends) {
    const { value } = await knownDocument(exchange, backend, V2_SHARE);
    if (value) shares.push(value);
  }
  return { schemaVersion: JSON.stringify(shares), merge: (local) => withShares(local, shares) };
}

/** The local documents, less what has been handed over, and with what the backends publish in its place. */
export async function serveMergedOpenApi(exchange: Exchange): Promise<Response> {
  const { request, info, runtime, cluster } = exchange;
  const backends = backendsIn(cluster.configuration);
  const backend = info.path.startsWith(V3_PREFIX) && backends.get(info.path.slice(V3_PREFIX.length));
  if (backend) return handOver(exchange, backend, AGGREGATOR, info.path);
  const local = publishResources(exchange).filter(({ apiVersion }) => !backends.has(apiVersion));
  const foreign = backends.size ? await foreignAt(exchange, [...backends.values()]) : {};
  return serveOpenApi(request, info.path, local, runtime.env.ASSETS, foreign);
}
