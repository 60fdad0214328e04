import { isBuiltInGroup } from "../../apis/kcp/bound.ts";
import { DEFAULT_LIMITS, type Tenant, type TenantSpec, tenants } from "../../apis/tenancy/index.ts";
import { disallowed, type FieldError, invalid } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import { assertValid } from "../../machinery/status.ts";
import { assertAllowed } from "../auth/rbac/authorize.ts";
import type { AdmissionPlugin } from "../contracts/admission.ts";
import type { Cluster } from "../contracts/cluster.ts";
import type { Clusters } from "../storage/cluster.ts";
import { holdsObjects } from "./delivery.ts";
import { visitTenant } from "./visit.ts";

interface TenantRules {
  readonly clusters: Clusters;
  readonly resources: readonly Resource[];
  hasJurisdiction(name: string): boolean;
}

const UNTOUCHED: TenantSpec = { limits: DEFAULT_LIMITS };

/** The verbs that a change needs besides create, update or patch. */
function verbsFor(spec: TenantSpec, previous: TenantSpec): string[] {
  return [
    ...(deepEqual(spec.limits, previous.limits) ? [] : ["set-limits"]),
    ...(!spec.suspended === !previous.suspended ? [] : ["suspend"]),
    ...(spec.hostname === previous.hostname ? [] : ["set-hostname"]),
    ...(deepEqual(spec.bindings ?? [], previous.bindings ?? []) ? [] : ["set-bindings"]),
  ];
}

/** The tenant's own record says where a group is, since a move that lost to a create has not happened. */
async function isStuck(cluster: Cluster, group: string, { ownStores = [] }: TenantSpec): Promise<boolean> {
  const isInPlace = (cluster.tenant.spec.ownStores ?? []).includes(group) === ownStores.includes(group);
  return !isInPlace && holdsObjects(cluster, group);
}

async function validateOwnStores(
  { clusters, resources }: TenantRules,
  { spec }: Tenant,
  previous?: Tenant,
): Promise<FieldError[]> {
  const field = "spec.ownStores";
  const errors: FieldError[] = [];
  for (const group of new Set(spec.ownStores).symmetricDifference(new Set(previous?.spec.ownStores))) {
    if (isBuiltInGroup(resources, group)) errors.push(invalid(field, group, "must be a custom API group"));
    else if (previous && (await visitTenant(clusters, previous, (cluster) => isStuck(cluster, group, spec))))
      errors.push(disallowed(field, `the group ${group} cannot change stores while it holds objects`));
  }
  return errors;
}

/** A Tenant in a jurisdiction that the platform lacks could be neither provisioned nor erased. */
function validateJurisdiction({ hasJurisdiction }: TenantRules, { spec: { jurisdiction } }: Tenant): FieldError[] {
  if (!jurisdiction || hasJurisdiction(jurisdiction)) return [];
  return [invalid("spec.jurisdiction", jurisdiction, "is not available on this server")];
}

/** The rules for a Tenant that need more than the object: who is asking, and what the tenant holds. */
export const tenantAdmission = (rules: TenantRules): AdmissionPlugin => ({
  name: "Tenant",
  validate(request) {
    const { call, resource, subresource, name } = request;
    if (resource !== tenants || subresource || !request.object) return undefined;
    const [tenant, previous] = [request.object as Tenant, request.previous as Tenant | undefined];
    for (const verb of verbsFor(tenant.spec, previous?.spec ?? UNTOUCHED))
      assertAllowed(call, { verb, group: tenants.group, plural: tenants.plural, name });
    assertValid(tenants, name, validateJurisdiction(rules, tenant));
    return validateOwnStores(rules, tenant, previous).then((errors) => assertValid(tenants, name, errors));
  },
});
