import { configMaps } from "../../../apis/core/config-maps.ts";
import { ROOT_CA_KEY, ROOT_CA_NAME } from "../../../apis/core/root-ca.ts";
import type { ConfigMap } from "../../../apis/generated/core.v1.ts";
import { deepEqual } from "../../../machinery/json.ts";
import { canonical } from "../../../machinery/shape.ts";
import { StatusError } from "../../../machinery/status.ts";
import { isOpen } from "../../config/namespaces.ts";
import { internalCall } from "../../contracts/call.ts";
import type { Registry } from "../../registry/index.ts";
import type { Target } from "../../registry/target.ts";
import { getObject } from "../../storage/objects.ts";
import type { ApiCall } from "../request/call.ts";

export type PublishRootCa = (call: ApiCall, target: Target) => Promise<void>;

const USER = { username: "system:edgeplane:root-ca", groups: [] };
const OPTIONS = { isDryRun: false, manager: "edgeplane", shown: {} };
const DESCRIPTION = {
  "kubernetes.io/description": "The authority that signed the API server's certificate, if it is no public one.",
};

export function asksForRootCa({ info }: ApiCall, { resource, namespace, name }: Target): boolean {
  if (resource !== configMaps || !namespace) return false;
  const selector = info.url.searchParams.get("fieldSelector")?.replace("==", "=");
  return name === ROOT_CA_NAME || selector === `metadata.name=${ROOT_CA_NAME}`;
}

/** A real kube-controller-manager would put its own back. */
function isPublishedByOther({ metadata }: ConfigMap): boolean {
  return metadata.managedFields?.some(({ manager }) => manager === "kube-controller-manager") ?? false;
}

/**
 * Writes `kube-root-ca.crt`, or puts it right, just before a request that names it. A namespace in which nobody asks
 * pays no rows for it. Without an authority, it is published empty, and a tenant may fill it in.
 */
export function createRootCaPublisher(unadmitted: Registry, authority: string | undefined): PublishRootCa {
  const data = { [ROOT_CA_KEY]: authority ?? "" };
  return async ({ cluster, now }, { namespace }) => {
    if (!isOpen(cluster.configuration, namespace)) return;
    const call = internalCall(cluster, { user: USER, now });
    const target = { resource: configMaps, namespace, name: ROOT_CA_NAME, subresource: "" };
    const live = await getObject(call, configMaps, namespace, ROOT_CA_NAME);
    if (live && (!authority || deepEqual(live.data, data) || isPublishedByOther(live))) return;
    const wanted = canonical(configMaps, { metadata: { name: ROOT_CA_NAME, annotations: DESCRIPTION }, data });
    try {
      if (live) await unadmitted.update(call, target, { propose: async (current) => ({ ...current, data }) }, OPTIONS);
      else await unadmitted.create(call, target, wanted, OPTIONS);
    } catch (error) {
      // Another request was first, the tenant is full, or the object is immutable. The request then sees what there is.
      if (!(error instanceof StatusError) || error.code >= 500) throw error;
    }
  };
}
