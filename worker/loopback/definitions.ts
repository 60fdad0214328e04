import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import type { Definitions } from "../../controllers/context.ts";
import { deepEqual, parseJson } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { trackUpdate } from "../../machinery/ownership/update.ts";
import { readDefinition } from "../apiextensions/definitions.ts";
import type { Call } from "../contracts/call.ts";
import type { Catalog } from "../contracts/catalog.ts";
import type { Registry } from "../registry/index.ts";
import { isRace } from "../registry/update.ts";
import { listRange } from "../storage/list.ts";
import { rangeOf } from "../storage/range.ts";
import { Storage } from "../storage/storage.ts";

/** The owner of a CRD's status in Kubernetes. */
const MANAGER = "kube-apiserver";

/** `unadmitted` is a registry without plugins. As in Kubernetes, a CRD often goes together with the webhooks that guard its objects. */
export function definitionsFor(catalog: Catalog, registry: Registry, unadmitted: Registry, call: Call): Definitions {
  const crds = customResourceDefinitions;
  return {
    read: (view) => readDefinition(call, view),

    async writeStatus(read, next) {
      if (deepEqual(next, read)) return true;
      const target = { resource: crds, namespace: "", name: read.metadata.name ?? "", subresource: "status" };
      const propose = (live: KubeObject): Promise<KubeObject> =>
        trackUpdate(live, crds.type.conform(next), registry.fieldWriter(call, target, crds, MANAGER));
      try {
        await registry.update(
          call,
          target,
          { propose, isReplacement: true },
          { isDryRun: false, manager: MANAGER, shown: {} },
        );
        return true;
      } catch (error) {
        if (isRace(error)) return false;
        throw error;
      }
    },

    async deleteObjects({ group, storageVersion: version, requested: { plural } }, limit) {
      const resource = await catalog.findStored(call, { group, version, plural });
      // A CRD may bear the name of a built-in or a bound resource, and must never reach its objects.
      if (!resource?.definedBy || resource.definedBy.export) return "none";
      const storage = await Storage.open(call, resource);
      let [seen, deleted] = [0, 0];
      for await (const entries of (await listRange(storage, rangeOf(resource, "", {}), {})).batches()) {
        const live = entries.filter(({ body }) => !parseJson<KubeObject>(body).metadata.deletionTimestamp);
        await unadmitted.deletePage(storage, live.slice(0, limit - deleted), {});
        seen += entries.length;
        deleted += live.length;
        if (deleted >= limit) break;
      }
      return deleted ? "deleted" : seen ? "held" : "none";
    },
  };
}
