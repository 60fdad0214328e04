import type { KubeObject } from "../../machinery/object.ts";
import type { Conversion } from "../../machinery/resource.ts";
import { type GroupResource, internalError } from "../../machinery/status.ts";
import type { Call } from "../contracts/call.ts";
import type { Egress } from "../egress/egress.ts";
import type { Compiled } from "./compile.ts";
import { convertByWebhook } from "./conversion-webhook.ts";
import type { VersionStrategy } from "./strategy.ts";

function versionOf({ versions }: Compiled, apiVersion = ""): VersionStrategy {
  const version = versions.get(apiVersion);
  if (!version) throw internalError(`an object is stored as ${apiVersion}, which its CRD no longer has`);
  return version;
}

/** Joins the versions of a custom resource, for one request. */
export function conversionOf(egress: Egress, call: Call, home: GroupResource, compiled: Compiled): Conversion {
  const { storageApiVersion, webhook } = compiled;

  function prunedAs(apiVersion: string, objects: readonly KubeObject[]): KubeObject[] {
    const { type } = versionOf(compiled, apiVersion);
    return objects.map((object) => type.conform({ ...object, apiVersion }));
  }

  return {
    home,
    storageApiVersion,
    isByWebhook: webhook !== undefined,
    revive(stored): KubeObject {
      if (compiled.mayLackVersions && !compiled.versions.has(stored.apiVersion ?? "")) return stored;
      const { type, defaults } = versionOf(compiled, stored.apiVersion);
      return type.conform(defaults(type.conform(stored)));
    },
    async inVersion(object, apiVersion) {
      const version = compiled.versions.get(apiVersion);
      if (!version) return undefined;
      const [converted = object] = webhook ? await convertByWebhook(egress, webhook, [object], apiVersion, call) : [];
      return { object: { ...converted, apiVersion }, schema: version.type.schema };
    },
    async convert(objects, apiVersion) {
      const others = objects.filter((object) => object.apiVersion !== apiVersion);
      if (others.length === 0) return [...objects];
      const sent = webhook ? await convertByWebhook(egress, webhook, others, apiVersion, call) : others;
      const converted = prunedAs(apiVersion, sent).values();
      return objects.map((object) => (object.apiVersion === apiVersion ? object : (converted.next().value ?? object)));
    },
  };
}
