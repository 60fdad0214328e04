import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, immutable, invalid, required } from "../../machinery/field-errors.ts";
import { timestamp } from "../../machinery/object.ts";
import { SERVICE_CIDR } from "../core/service/allocation.ts";
import { defineResource } from "../define.ts";
import type { ServiceCIDR } from "../generated/networking.v1.ts";
import { canonicalCidr, familyOf, isDualStack } from "../shared/addresses.ts";
import { eachMatches } from "../shared/checks.ts";

const FIELD = "spec.cidrs";

function validateCidrs(cidrs: string[]): FieldErrors {
  if (!cidrs.length) return [required(FIELD, "at least one CIDR required")];
  if (cidrs.length > 2) return [invalid(FIELD, cidrs, "may only hold up to 2 values")];
  const faults = [...eachMatches(cidrs, canonicalCidr, FIELD)];
  if (cidrs.length === 1 || !cidrs.every(familyOf) || isDualStack(cidrs)) return faults;
  return [
    ...faults,
    invalid(FIELD, cidrs, "may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64"),
  ];
}

/** The only change allowed is to add a range in the other family. */
function validate({ spec: { cidrs = [] } }: ServiceCIDR, previous: ServiceCIDR | undefined): FieldErrors {
  const old = previous?.spec.cidrs;
  if (!old) return validateCidrs(cidrs);
  const changes = old.flatMap((cidr, i) => immutable(cidrs[i], cidr, `${FIELD}[${i}]`));
  if (cidrs.length === old.length) return changes;
  if (old.length === 1 && cidrs.length === 2) return changes.length ? changes : validateCidrs(cidrs);
  return immutable(cidrs, old, FIELD);
}

function defaultRange(): ServiceCIDR {
  const message = "Kubernetes default Service CIDR is ready";
  const ready = { type: "Ready", status: "True", lastTransitionTime: timestamp(0), reason: "", message };
  return { metadata: { name: "kubernetes" }, spec: { cidrs: [SERVICE_CIDR] }, status: { conditions: [ready] } };
}

/** Unlike in Kubernetes, further ranges are only stored: cluster IPs come from the default one. */
export const serviceCidrs = defineResource<ServiceCIDR>({
  group: "networking.k8s.io",
  kind: "ServiceCIDR",
  names: { plural: "servicecidrs" },
  scope: "Cluster",
  subresources: { status: {} },
  keepsStatusOnCreate: true,

  validate,

  columns: [column("CIDRs", ({ spec }) => spec.cidrs?.join() ?? ""), age],
  bootstrapObjects: () => [defaultRange()],
});
