import { age, column } from "../../machinery/columns.ts";
import { nonNegative } from "../../machinery/field-errors.ts";
import type { Resource } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import type { Lease } from "../generated/coordination.v1.ts";
import { positive } from "../shared/checks.ts";

/** Coordinated leader election is switched off in 1.34, so its fields are dropped. */
function withoutCoordination(lease: Lease): Lease {
  return { ...lease, spec: { ...lease.spec, strategy: undefined, preferredHolder: undefined } };
}

const leases = defineResource<Lease>({
  group: "coordination.k8s.io",
  kind: "Lease",
  names: { plural: "leases" },
  scope: "Namespaced",
  createsOnUpdate: true,
  requiresResourceVersion: true,

  prepareCreate: withoutCoordination,
  prepareUpdate: withoutCoordination,
  validate: ({ spec }) => [
    ...positive(spec.leaseDurationSeconds, "spec.leaseDurationSeconds"),
    ...nonNegative(spec.leaseTransitions, "spec.leaseTransitions"),
  ],

  columns: [column("Holder", ({ spec }) => spec.holderIdentity ?? ""), age],
});

export const resources: Resource[] = [leases];
