// The rules of sharing that need more than the object: who is asking, and what this tenant or the provider has.

import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { configurationViewOf } from "../../apis/apiextensions/view.ts";
import type { CustomResourceDefinition } from "../../apis/generated/apiextensions.v1.ts";
import { apiBindings, bindingsIn, exportNamedBy, listingOf, MAX_BINDINGS } from "../../apis/kcp/bindings.ts";
import { boundExportIn, boundExportsIn, isBuiltInGroup, namesOf } from "../../apis/kcp/bound.ts";
import { apiExports, exportPath } from "../../apis/kcp/exports.ts";
import { verbsOf } from "../../apis/kcp/grants.ts";
import { apiResourceSchemas } from "../../apis/kcp/resource-schemas.ts";
import { apiExportEndpointSlices } from "../../apis/kcp/slices.ts";
import {
  type APIBinding,
  type APIExport,
  type APIExportEndpointSlice,
  type APIResourceSchema,
  KCP_GROUP,
} from "../../apis/kcp/types.ts";
import { tenants as tenantKind } from "../../apis/tenancy/index.ts";
import { type FieldErrors, invalid } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { type KubeObject, qualified } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { assertValid, forbidden } from "../../machinery/status.ts";
import { isAllowed } from "../auth/rbac/authorize.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../contracts/admission.ts";
import { bindRefusal, mayBind } from "./entry.ts";
import { nameOf, type SharingParts } from "./parts.ts";

type Parts = Pick<SharingParts, "tenants" | "builtin">;

async function asStored<T extends KubeObject>(
  { resource }: AdmissionRequest,
  object?: KubeObject,
): Promise<T | undefined> {
  const { conversion } = resource;
  return (object && conversion ? (await conversion.convert([object], conversion.storageApiVersion))[0] : object) as
    | T
    | undefined;
}

function* unclaimable({ spec }: APIExport, builtin: readonly Resource[]): FieldErrors {
  for (const [i, { group, resource }] of (spec.permissionClaims ?? []).entries()) {
    const found = builtin.find((one) => one.group === group && one.plural === resource);
    if (!found?.verbs.includes("watch") || found === tenantKind || group === KCP_GROUP) {
      const why = `only a built-in resource that stores objects can be claimed, and none of ${KCP_GROUP}`;
      yield invalid(`spec.permissionClaims[${i}].resource`, qualified(resource, group), why);
    }
  }
}

/** As with a role, nobody hands out a right that they do not have. */
function assertMayAccept({ call, name }: AdmissionRequest, { spec }: APIBinding, previous?: APIBinding): void {
  for (const claim of spec.permissionClaims ?? []) {
    if (claim.state !== "Accepted" || previous?.spec.permissionClaims?.some((old) => deepEqual(old, claim))) continue;
    const { group, resource: plural } = claim;
    const lacking = verbsOf(claim).find((verb) => !isAllowed(call, { verb, group, plural }));
    if (!lacking) continue;
    const why = `the user "${call.user.username}" cannot ${lacking} ${qualified(plural, group)} in all namespaces, and so cannot let a provider do so`;
    throw forbidden(apiBindings, name, why);
  }
}

async function admitBinding({ tenants }: Parts, request: AdmissionRequest): Promise<void> {
  const { call, name } = request;
  const { configuration } = call.cluster;
  const [next, previous] = [
    await asStored<APIBinding>(request, request.object),
    await asStored<APIBinding>(request, request.previous),
  ];
  const exported = exportNamedBy(((next ?? previous) as APIBinding).spec.reference.export, configuration);
  const isHolder = (boundExportIn(configuration, exported)?.binding ?? name) === name;
  const listing = previous && isHolder ? listingOf(configuration, exported) : undefined;
  if (listing && !next) throw forbidden(apiBindings, name, "the operator lists this binding in the Tenant's spec");
  if (!next) return;
  if (listing?.acceptClaims && !deepEqual(next.spec.permissionClaims, previous?.spec.permissionClaims))
    throw forbidden(apiBindings, name, "the operator accepts this binding's claims in the Tenant's spec");
  assertMayAccept(request, next, previous);
  if (previous) return;
  if (bindingsIn(configuration).length >= MAX_BINDINGS)
    throw forbidden(apiBindings, name, `a tenant may have at most ${MAX_BINDINGS} APIBindings`);
  if (!mayBind(call.cluster, await tenants.findLatest(exported.provider), exported))
    throw forbidden(apiBindings, name, bindRefusal(call.cluster, exported));
}

function assertUnbound({ call, resource, name, object, previous }: AdmissionRequest): void {
  const [wanted = [], held = []] = [object, previous].map(
    (crd) => crd && namesOf(configurationViewOf(crd as CustomResourceDefinition)),
  );
  for (const { binding, resources } of boundExportsIn(call.cluster.configuration)) {
    const taken = resources
      .flatMap(({ outline }) => namesOf(outline))
      .find((one) => wanted.includes(one) && !held.includes(one));
    if (taken) throw forbidden(resource, name, `${taken} is already defined by the APIBinding ${binding}`);
  }
}

async function admit(parts: Parts, request: AdmissionRequest): Promise<void> {
  const { call, resource, name, object } = request;
  if (resource.plural === apiBindings.plural) return admitBinding(parts, request);
  if (!object) return;
  if (resource.plural === apiExports.plural)
    assertValid(resource, name, unclaimable((await asStored<APIExport>(request, object)) as APIExport, parts.builtin));
  if (resource === apiResourceSchemas) {
    const { group } = (object as APIResourceSchema).spec;
    if (isBuiltInGroup(parts.builtin, group))
      assertValid(resource, name, [invalid("spec.group", group, "is a built-in group")]);
  }
  if (resource === apiExportEndpointSlices) {
    const { path } = (object as APIExportEndpointSlice).spec.export;
    if (path && path !== nameOf(call.cluster))
      assertValid(resource, name, [invalid("spec.export.path", path, "another tenant's export is not supported")]);
  }
}

export const sharingAdmission = (parts: Parts): AdmissionPlugin => ({
  name: "APISharing",
  mutate({ call, resource, object, previous, name }) {
    if (!object || resource.group !== KCP_GROUP || resource.plural !== apiExports.plural) return undefined;
    if (call.isInternal || !("origin" in call)) return { ...object, status: previous?.status };
    const url = call.origin + exportPath(nameOf(call.cluster), name);
    return { ...object, status: { ...(previous as APIExport | undefined)?.status, virtualWorkspaces: [{ url }] } };
  },
  validate(request) {
    if (request.resource === customResourceDefinitions && request.object) assertUnbound(request);
    return request.resource.group === KCP_GROUP ? admit(parts, request) : undefined;
  },
});
