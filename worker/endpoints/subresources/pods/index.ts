import { pods } from "../../../../apis/core/pods.ts";
import { badRequest } from "../../../../machinery/status.ts";
import { getExisting } from "../../../storage/objects.ts";
import type { Handler } from "../../handlers/verbs.ts";
import { bindPod } from "./binding.ts";
import { evictPod } from "./eviction.ts";

/** Kubernetes relays these to a pod's node. A 400 is what it answers for a pod that has none, and no client retries it. */
const needsKubelet: Handler = async (exchange, { namespace, name: address, subresource }) => {
  // A proxy's address is `[scheme:]name[:port]`.
  const parts = address.split(":");
  const name = subresource === "proxy" ? (parts[parts.length === 3 ? 1 : 0] ?? "") : address;
  await getExisting(exchange, pods, namespace, name);
  throw badRequest(
    `pods/${subresource} is not available: edgeplane has no kubelet, so pod "${name}" has no running containers`,
  );
};

export const POD_ACTIONS: Readonly<Record<string, Handler>> = {
  bindings: bindPod,
  "pods/binding": bindPod,
  "pods/eviction": evictPod,
  "pods/attach": needsKubelet,
  "pods/exec": needsKubelet,
  "pods/log": needsKubelet,
  "pods/portforward": needsKubelet,
  "pods/proxy": needsKubelet,
};
