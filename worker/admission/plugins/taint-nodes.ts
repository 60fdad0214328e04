import { isNotReadyTaint, NOT_READY_TAINT } from "../../../apis/core/node-readiness.ts";
import { nodes } from "../../../apis/core/nodes.ts";
import type { Node } from "../../../apis/generated/core.v1.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";

/** Keeps pods off a new node until it is ready. A built-in job lifts the taint. */
export const taintNodesByCondition: AdmissionPlugin = {
  name: "TaintNodesByCondition",
  mutate({ resource, operation, object }) {
    if (resource !== nodes || operation !== "CREATE") return undefined;
    const node = object as Node;
    const { taints = [] } = node.spec;
    return taints.some(isNotReadyTaint)
      ? undefined
      : { ...node, spec: { ...node.spec, taints: [...taints, NOT_READY_TAINT] } };
  },
};
