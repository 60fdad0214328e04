import { pods } from "../../../../apis/core/pods.ts";
import { badRequest } from "../../../../machinery/status.ts";
import type { Admission } from "../../../contracts/admission.ts";
import type { Registry } from "../../../registry/index.ts";
import { getExisting } from "../../../storage/objects.ts";
import type { Handler } from "../../request/call.ts";
import { bindPod } from "./binding.ts";
import { evictPod } from "./eviction.ts";
import { podLog } from "./log.ts";

/** Kubernetes relays these to a pod's node. A 400 is what it answers for a pod that has none, and no client retries it. */
const needsKubelet: Handler = async (call, { namespace, name: address, subresource }) => {
  // A proxy's address is `[scheme:]name[:port]`.
  const parts = address.split(":");
  const name = subresource === "proxy" ? (parts[parts.length === 3 ? 1 : 0] ?? "") : address;
  await getExisting(call, pods, namespace, name);
  throw badRequest(
    `pods/${subresource} is not available: edgeplane has no kubelet, so pod "${name}" has no running containers`,
  );
};

export function podSubresources(registry: Registry, admission: Admission): Record<string, Handler> {
  return {
    bindings: bindPod(registry, admission),
    "pods/binding": bindPod(registry, admission),
    "pods/eviction": evictPod(registry, admission),
    "pods/attach": needsKubelet,
    "pods/exec": needsKubelet,
    "pods/log": podLog(needsKubelet),
    "pods/portforward": needsKubelet,
    "pods/proxy": needsKubelet,
  };
}
