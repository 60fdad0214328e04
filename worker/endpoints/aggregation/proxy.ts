import { apiVersionOf, type User } from "../../../machinery/object.ts";
import { noSuchPath, unavailable } from "../../../machinery/status.ts";
import { type Backend, backendsIn, routeOf } from "../../config/api-services.ts";
import type { Filter } from "../../filters/filter.ts";
import { OutboundError } from "../../platform/outbound.ts";
import type { Exchange } from "../request/call.ts";
import { callBackend } from "./call-backend.ts";
import { checkAll, checkSoon } from "./checks.ts";
import { pathToSend, relay } from "./relay.ts";

/** Built-in controllers look after what is stored here, so only their requests to this host are handed over. */
export const AGGREGATED_HOST = "aggregated";

/** Answers a request with what the backend has at `path`. */
export async function handOver(exchange: Exchange, backend: Backend, user: User, path: string): Promise<Response> {
  const isStillRouted = (): boolean => {
    const current = backendsIn(exchange.cluster.configuration).get(backend.apiVersion);
    return current !== undefined && routeOf(current) === routeOf(backend);
  };
  if (!backend.isDown) {
    try {
      return await relay(exchange, (init) => callBackend(exchange, backend, user, path, init), isStillRouted);
    } catch (error) {
      if (!(error instanceof OutboundError)) throw error;
    }
  }
  await checkSoon(exchange, backend);
  // Why is for those who may read the APIService.
  throw unavailable(`service unavailable: the server of APIService ${backend.name} does not answer`);
}

/** Runs after authorization, and ahead of built-in and custom resources. */
export const aggregation: Filter = async ({ env: exchange }, next) => {
  const { cluster, info, isInternal } = exchange;
  const backends = backendsIn(cluster.configuration);
  if (backends.size === 0 || (isInternal && info.url.host !== AGGREGATED_HOST)) return next();
  await checkAll(exchange, backends.values());
  const backend = backends.get(apiVersionOf(info.group, info.version));
  if (!backend) return next();
  const segments = info.path.split("/").slice(1);
  // A server that squeezes slashes would serve something other than what was authorized.
  if (segments.slice(0, segments.length - info.rest.length).includes("")) throw noSuchPath();
  return handOver(exchange, backend, exchange.user, pathToSend(exchange, segments));
};
