import type { MiddlewareHandler } from "hono";
import type { Configuration } from "../../../machinery/configuration.ts";
import { apiVersionOf, type User } from "../../../machinery/object.ts";
import { noSuchPath, unavailable } from "../../../machinery/status.ts";
import { type Backend, backendsIn, routeOf } from "../../config/api-services.ts";
import { OutboundError } from "../../platform/outbound.ts";
import type { ApiCall, ApiEnv } from "../request/call.ts";
import type { Aggregator } from "./aggregator.ts";
import type { AvailabilityChecks } from "./checks.ts";
import { pathToSend, relay } from "./relay.ts";

/** Passes requests on to the servers that APIServices name. Controllers' requests ask for no `checks`. */
export class AggregationProxy {
  readonly #aggregator: Aggregator;
  readonly #checks: AvailabilityChecks | undefined;

  constructor(aggregator: Aggregator, checks?: AvailabilityChecks) {
    this.#aggregator = aggregator;
    this.#checks = checks;
  }

  /** Runs after authorization, and ahead of built-in and custom resources. */
  readonly filter: MiddlewareHandler<ApiEnv> = async (c, next) => {
    const call = c.get("call");
    const { cluster, info } = call;
    const backends = backendsIn(cluster.configuration);
    if (backends.size === 0) return next();
    await this.#checks?.checkAll(call, backends.values());
    const backend = backends.get(apiVersionOf(info.group, info.version));
    if (!backend) return next();
    const segments = info.path.split("/").slice(1);
    // A server that squeezes slashes would serve something other than what was authorized.
    if (segments.slice(0, segments.length - info.rest.length).includes("")) throw noSuchPath();
    return this.handOver(call, backend, call.user, pathToSend(call, segments));
  };

  /** Answers a request with what the backend has at `path`. */
  async handOver(call: ApiCall, backend: Backend, user: User, path: string): Promise<Response> {
    const isStillRouted = (configuration: Configuration): boolean => {
      const current = backendsIn(configuration).get(backend.apiVersion);
      return current !== undefined && routeOf(current) === routeOf(backend);
    };
    try {
      if (!backend.isDown)
        return await relay(call, (init) => this.#aggregator.send(call, backend, user, path, init), isStillRouted);
    } catch (error) {
      if (!(error instanceof OutboundError)) throw error;
    }
    await this.#checks?.checkSoon(call, backend);
    // Why is for those who may read the APIService.
    throw unavailable(`service unavailable: the server of APIService ${backend.name} does not answer`);
  }
}
