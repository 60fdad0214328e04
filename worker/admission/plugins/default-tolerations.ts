import { pods } from "../../../apis/core/pods.ts";
import type { Pod } from "../../../apis/generated/core.v1.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";

const TAINTS = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];
const SECONDS = 300;

/** A pod stays on a failing node for five minutes, unless it says otherwise. */
export const defaultTolerationSeconds: AdmissionPlugin = {
  name: "DefaultTolerationSeconds",
  mutate({ resource, subresource, object }) {
    if (resource !== pods || subresource || !object) return undefined;
    const pod = object as Pod;
    const { tolerations = [] } = pod.spec;
    const missing = TAINTS.filter(
      (taint) => !tolerations.some(({ key = taint, effect = "NoExecute" }) => key === taint && effect === "NoExecute"),
    );
    const added = missing.map((key) => ({ key, operator: "Exists", effect: "NoExecute", tolerationSeconds: SECONDS }));
    return added.length ? { ...pod, spec: { ...pod.spec, tolerations: [...tolerations, ...added] } } : undefined;
  },
};
