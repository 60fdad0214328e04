import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, immutable } from "../../machinery/field-errors.ts";
import { validateClaimMetadata } from "../core/pod/volumes.ts";
import { defineResource } from "../define.ts";
import type { ResourceClaim, ResourceClaimSpec, ResourceClaimTemplate } from "../generated/resource.v1.ts";
import { validateClaimSpec, withClaimDefaults, withoutGatedFields } from "./claim-spec.ts";
import { prepareStatus, validateStatus } from "./claim-status.ts";

type Change = (spec: ResourceClaimSpec) => ResourceClaimSpec;

function inClaim(change: Change): (claim: ResourceClaim) => ResourceClaim {
  return (claim) => ({ ...claim, spec: change(claim.spec) });
}

function inTemplate(change: Change): (template: ResourceClaimTemplate) => ResourceClaimTemplate {
  return (template) => ({ ...template, spec: { ...template.spec, spec: change(template.spec.spec) } });
}

function describeState({ metadata, status }: ResourceClaim): string {
  const states = [
    metadata.deletionTimestamp && "deleted",
    status.allocation && "allocated",
    status.reservedFor && "reserved",
  ];
  return states.filter(Boolean).join() || "pending";
}

export const resourceClaims = defineResource<ResourceClaim>({
  group: "resource.k8s.io",
  kind: "ResourceClaim",
  names: { plural: "resourceclaims" },
  scope: "Namespaced",
  returnsDeleted: true,
  subresources: {
    status: { prepareUpdate: prepareStatus, validateUpdate: validateStatus },
  },

  defaults: inClaim(withClaimDefaults),
  prepareCreate: inClaim(withoutGatedFields),
  prepareUpdate: inClaim(withoutGatedFields),
  validate: ({ spec }) => validateClaimSpec(spec, "spec"),
  validateUpdate: (next, previous) => immutable(next.spec, previous.spec, "spec"),

  columns: [column("State", describeState), age],
});

function* validateTemplate({ spec }: ResourceClaimTemplate): FieldErrors {
  yield* validateClaimMetadata(spec.metadata, "spec.metadata");
  yield* validateClaimSpec(spec.spec, "spec.spec");
}

export const resourceClaimTemplates = defineResource<ResourceClaimTemplate>({
  group: "resource.k8s.io",
  kind: "ResourceClaimTemplate",
  names: { plural: "resourceclaimtemplates" },
  scope: "Namespaced",
  returnsDeleted: true,

  defaults: inTemplate(withClaimDefaults),
  prepareCreate: inTemplate(withoutGatedFields),
  prepareUpdate: inTemplate(withoutGatedFields),
  validate: validateTemplate,
  validateUpdate: (next, previous) => immutable(next.spec, previous.spec, "spec"),

  columns: [age],
});
