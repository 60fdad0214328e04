import type { ResourceClaim, ResourceClaimTemplate } from "../../../apis/generated/resource.v1.ts";
import { resourceClaims, resourceClaimTemplates } from "../../../apis/resource/claims.ts";
import { disallowed } from "../../../machinery/field-errors.ts";
import { invalidObject } from "../../../machinery/status.ts";
import { namespaceMetadata } from "../../config/namespaces.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";

const LABEL = "resource.kubernetes.io/admin-access";

/** Where the write newly asks for admin access, if it does. */
function adminField({ operation, resource, subresource, object, previous }: AdmissionRequest): string | undefined {
  if (subresource === "status") {
    if ((previous as ResourceClaim).status.allocation) return undefined;
    const index =
      (object as ResourceClaim).status.allocation?.devices.results?.findIndex(({ adminAccess }) => adminAccess) ?? -1;
    return index < 0 ? undefined : `status.allocation.devices.results[${index}].adminAccess`;
  }
  if (operation !== "CREATE") return undefined;
  const { spec } = resource === resourceClaims ? (object as ResourceClaim) : (object as ResourceClaimTemplate).spec;
  const index = spec.devices.requests?.findIndex(({ exactly }) => exactly?.adminAccess) ?? -1;
  return index < 0 ? undefined : `spec.devices.requests[${index}].adminAccess`;
}

/** The part of a ResourceClaim's validation that needs its namespace, which must be labelled for admin access. */
export const deviceAdminAccess: AdmissionPlugin = {
  name: "DeviceAdminAccess",
  validate(request) {
    const { call, resource, namespace, name } = request;
    const field = (resource === resourceClaims || resource === resourceClaimTemplates) && adminField(request);
    if (!field || namespaceMetadata(call.cluster.configuration, namespace)?.labels?.[LABEL] === "true") return;
    throw invalidObject(resource, name, [
      disallowed(field, `admin access to devices requires the \`${LABEL}: true\` label on the containing namespace`),
    ]);
  },
};
