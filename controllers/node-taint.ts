import { isNotReadyTaint, isReady } from "../apis/core/node-readiness.ts";
import { core } from "../client/index.ts";
import type { Controller } from "../machinery/controller.ts";
import type { ControllerContext } from "./context.ts";

function isDue(node: core.Node | undefined): node is core.Node {
  return node !== undefined && isReady(node) && Boolean(node.spec.taints?.some(isNotReadyTaint));
}

/** Lifts the taint that admission gave a new node, once the node says that it is ready. */
export const nodeTaint: Controller<ControllerContext> = {
  name: "node-taint",
  triggers: ({ resource: { group, kind }, next }) =>
    kind === "Node" && group === "" && isDue(next as core.Node | undefined) ? [{ key: next?.metadata.name ?? "" }] : [],
  async reconcile(name, { client }) {
    const nodes = client.resource(core.nodes);
    const node = await nodes.getOrUndefined(name);
    if (isDue(node))
      await nodes.update({
        ...node,
        spec: { ...node.spec, taints: node.spec.taints?.filter((taint) => !isNotReadyTaint(taint)) },
      });
    return undefined;
  },
};
