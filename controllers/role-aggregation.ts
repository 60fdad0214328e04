import { rbac } from "../client/index.ts";
import type { Controller } from "../machinery/controller.ts";
import { deepEqual } from "../machinery/json.ts";
import { aggregatedRules } from "../machinery/rbac-aggregation.ts";
import type { ControllerContext } from "./context.ts";

/** kube-controller-manager's, so that both can do the work without taking the field from each other. */
const FIELD_MANAGER = "clusterrole-aggregation-controller";

/** Order is left out of it: two roles that select each other would otherwise reorder each other for ever. */
function sameRules(a: readonly rbac.PolicyRule[], b: readonly rbac.PolicyRule[]): boolean {
  const sorted = (rules: readonly rbac.PolicyRule[]): string[] => rules.map((rule) => JSON.stringify(rule)).sort();
  return deepEqual(sorted(a), sorted(b));
}

/** Fills each aggregated ClusterRole. Its own writes queue it again, which carries a change from `view` up to `admin`. */
export const roleAggregation: Controller<ControllerContext> = {
  name: "role-aggregation",
  triggers: ({ resource: { apiVersion, kind } }) =>
    kind === "ClusterRole" && apiVersion === rbac.clusterRoles.apiVersion ? [{ key: "" }] : [],
  async reconcile(_key, { client }) {
    const api = client.resource(rbac.clusterRoles);
    const all = await Array.fromAsync(api.all());
    for (const role of all.filter(({ aggregationRule }) => aggregationRule)) {
      const rules = aggregatedRules(role, all);
      if (sameRules(rules, role.rules ?? [])) continue;
      const { name, uid } = role.metadata;
      await api.apply({ metadata: { name, uid }, rules }, { fieldManager: FIELD_MANAGER, force: true });
    }
    return undefined;
  },
};
