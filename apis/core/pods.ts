import type { Int64 } from "../../machinery/json.ts";
import type { ActionSubresource } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import type { Binding, Pod } from "../generated/core.v1.ts";
import { podColumns } from "./pod/columns.ts";
import { hasEnded } from "./pod/conditions.ts";
import { ephemeralContainers } from "./pod/ephemeral-containers.ts";
import { withoutGatedFields } from "./pod/gated-fields.ts";
import { prepareNewPod, withPodDefaults } from "./pod/prepare.ts";
import { resize } from "./pod/resize.ts";
import { podStatus } from "./pod/status.ts";
import { validatePodUpdate } from "./pod/update.ts";
import { validatePod } from "./pod/validate-pod.ts";
import { podWarnings } from "./pod/warnings.ts";
import { nameWarnings } from "./pod/workload.ts";
import { proxyAction } from "./proxy.ts";

/** Only a pod that a kubelet may be running needs time to stop. */
function gracePeriod(pod: Pod, requested: Int64 | undefined): Int64 {
  if (!pod.spec.nodeName || hasEnded(pod)) return 0;
  const seconds = requested ?? pod.spec.terminationGracePeriodSeconds ?? 0;
  return seconds < 0 ? 1 : seconds;
}

function stream(kind: string): ActionSubresource {
  return { apiVersion: "v1", kind, verbs: ["create", "get"] };
}

export const pods = defineResource<Pod>({
  group: "",
  kind: "Pod",
  names: { plural: "pods", short: ["po"], categories: ["all"] },
  scope: "Namespaced",

  defaults: withPodDefaults,
  prepareCreate: prepareNewPod,
  prepareUpdate: (pod) => ({ ...pod, spec: withoutGatedFields(pod.spec) }),
  validate: validatePod,
  validateUpdate: validatePodUpdate,
  warnings: (pod, previous) => (previous ? [] : [...nameWarnings(pod.metadata), ...podWarnings(pod, "")]),
  generationOf: ({ spec }) => spec,
  returnsDeleted: true,
  gracePeriod,

  subresources: { status: podStatus, ephemeralcontainers: ephemeralContainers, resize },
  actions: {
    binding: { apiVersion: "v1", kind: "Binding", verbs: ["create"] },
    eviction: { apiVersion: "policy/v1", kind: "Eviction", verbs: ["create"] },
    log: { apiVersion: "v1", kind: "Pod", verbs: ["get"] },
    exec: stream("PodExecOptions"),
    attach: stream("PodAttachOptions"),
    portforward: stream("PodPortForwardOptions"),
    proxy: proxyAction("PodProxyOptions"),
  },

  fields: {
    "spec.nodeName": ({ spec }) => spec.nodeName ?? "",
    "spec.restartPolicy": ({ spec }) => spec.restartPolicy ?? "",
    "spec.schedulerName": ({ spec }) => spec.schedulerName ?? "",
    "spec.serviceAccountName": ({ spec }) => spec.serviceAccountName ?? "",
    "spec.hostNetwork": ({ spec }) => String(spec.hostNetwork ?? false),
    "status.phase": ({ status }) => status.phase ?? "",
    "status.podIP": ({ status }) => status.podIP ?? "",
    // Kubernetes accepts this one in a selector, but gives it no value.
    "status.podIPs": () => "",
    "status.nominatedNodeName": ({ status }) => status.nominatedNodeName ?? "",
  },
  fieldAliases: { "spec.host": "spec.nodeName" },
  columns: podColumns,
});

/** The older way to reach `pods/binding`. */
export const bindings = defineResource<Binding>({
  group: "",
  kind: "Binding",
  names: { plural: "bindings" },
  scope: "Namespaced",
  verbs: ["create"],
});
