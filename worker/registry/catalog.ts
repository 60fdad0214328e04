import { splitApiVersion } from "../../machinery/object.ts";
import { backendsIn } from "../config/api-services.ts";
import type { Catalog, Resolver } from "../contracts/catalog.ts";

/** Chains resolvers, the first of which wins. */
export function createCatalog(resolvers: readonly Resolver[]): Catalog {
  const summarize: Catalog["summarize"] = (call) => resolvers.flatMap((resolver) => resolver.summarize(call));
  const firstOf =
    (method: "find" | "findStored"): Resolver["find"] =>
    async (call, name) => {
      for (const resolver of resolvers) {
        const resource = await resolver[method](call, name);
        if (resource) return resource;
      }
      return undefined;
    };
  return {
    find: firstOf("find"),
    findStored: firstOf("findStored"),
    summarize,
    publish: (call) => resolvers.flatMap((resolver) => resolver.publish(call)),
    ofKind(call, apiVersion, kind) {
      // An aggregated object is not here, though a local kind may have its name.
      if (backendsIn(call.cluster.configuration).has(apiVersion)) return undefined;
      const { group } = splitApiVersion(apiVersion);
      return summarize(call).find((one) => one.group === group && one.kind === kind && one.verbs.includes("watch"));
    },
  };
}
