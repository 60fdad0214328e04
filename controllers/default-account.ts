import { core, hasReason } from "../client/index.ts";
import type { Controller } from "../machinery/controller.ts";
import type { ControllerContext } from "./context.ts";
import { isNamespaceTerminating } from "./predicates.ts";

const NAME = "default";

/** Keeps a ServiceAccount named `default` in every namespace that is not being deleted. */
export const defaultAccount: Controller<ControllerContext> = {
  name: "default-account",

  triggers({ resource: { group, kind }, previous, next, isInTerminatingNamespace }) {
    if (group !== "") return [];
    if (kind === "Namespace" && !previous) return [{ key: next?.metadata.name ?? "" }];
    const isLost = kind === "ServiceAccount" && !next && previous?.metadata.name === NAME && !isInTerminatingNamespace;
    return isLost ? [{ key: previous.metadata.namespace ?? "" }] : [];
  },

  async reconcile(namespace, { client }) {
    try {
      await client.resource(core.serviceAccounts, namespace).create({ metadata: { name: NAME } });
    } catch (error) {
      if (!isNamespaceTerminating(error) && !hasReason(error, "AlreadyExists") && !hasReason(error, "NotFound"))
        throw error;
    }
    return undefined;
  },
};
