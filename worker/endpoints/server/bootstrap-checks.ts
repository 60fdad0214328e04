import { keyringOf } from "../../auth/tokens/keyring.ts";
import { accountKey } from "../../auth/tokens/signing-keys.ts";
import { bootstrapObjectsOf } from "../../config/bootstrap-objects.ts";
import type { HealthCheck } from "./health.ts";

/** A resource's first objects are written when it is first used. Until then it is enough that they can be built. */
function seeded(name: string, ...plurals: string[]): HealthCheck {
  return {
    name: `poststarthook/${name}`,
    run({ runtime, cluster }) {
      for (const plural of plurals) {
        const resource = runtime.resources.find(
          (candidate) => candidate.plural === plural && candidate.bootstrapObjects,
        );
        if (!resource || !(cluster.configuration.isBootstrapped(resource) || bootstrapObjectsOf(resource).length))
          throw new Error(`the tenant has no ${plural} to start with`);
      }
    },
  };
}

/** What a tenant starts with, under kube-apiserver's names where it has such a step. */
export const BOOTSTRAP_CHECKS: readonly HealthCheck[] = [
  {
    name: "signing-key",
    run: ({ runtime, cluster }) => accountKey(runtime.secret, cluster.identity, keyringOf(cluster).current),
  },
  seeded("start-system-namespaces-controller", "namespaces", "serviceaccounts"),
  seeded("rbac/bootstrap-roles", "clusterroles", "clusterrolebindings", "roles", "rolebindings"),
  seeded("scheduling/bootstrap-system-priority-classes", "priorityclasses"),
  seeded("bootstrap-controller", "services"),
  seeded("start-kubernetes-service-cidr-controller", "servicecidrs"),
];
