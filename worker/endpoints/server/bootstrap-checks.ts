import type { Configuration } from "../../../machinery/configuration.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { SigningKeys } from "../../auth/tokens/signing-keys.ts";
import { bootstrapObjectsOf } from "../../config/bootstrap-objects.ts";
import type { HealthCheck } from "./health.ts";

/** What a tenant starts with, under kube-apiserver's names where it has such a step. */
export function bootstrapChecks(resources: readonly Resource[], keys: SigningKeys): HealthCheck[] {
  /** A resource's first objects are written when it is first used. Until then it is enough that they can be built. */
  const bootstrapped = (name: string, ...plurals: string[]): HealthCheck => ({
    name: `poststarthook/${name}`,
    async run(open) {
      const { configuration } = await open();
      for (const plural of plurals) {
        const resource = resources.find((candidate) => candidate.plural === plural && candidate.bootstrapObjects);
        if (!resource || !(configuration.isBootstrapped(resource) || bootstrapObjectsOf(resource).length))
          throw new Error(`the tenant has no ${plural} to start with`);
      }
    },
  });
  return [
    {
      name: "signing-key",
      run: (open) => open().then((cluster) => keys.accountKey(cluster)),
    },
    bootstrapped("start-system-namespaces-controller", "namespaces", "serviceaccounts"),
    bootstrapped("rbac/bootstrap-roles", "clusterroles", "clusterrolebindings", "roles", "rolebindings"),
    bootstrapped("scheduling/bootstrap-system-priority-classes", "priorityclasses"),
    bootstrapped("bootstrap-controller", "services"),
    bootstrapped("start-kubernetes-service-cidr-controller", "servicecidrs"),
  ];
}

/** Fails until a deployment's bootstrap hook has succeeded for the tenant. */
export function hookCheck(name: string, isOwed: (configuration: Configuration) => boolean): HealthCheck {
  return {
    name: `bootstrap/${name}`,
    isReadinessOnly: true,
    async run(open) {
      const cluster = await open();
      if (isOwed(cluster.configuration) && isOwed((await cluster.latest()).configuration))
        throw new Error("the hook has not succeeded yet");
    },
  };
}
