import type { Options } from "../../../apis/config/options.ts";
import type { Tenant } from "../../../apis/tenancy/index.ts";
import { badRequest, unavailable } from "../../../machinery/status.ts";
import { TENANT_LOCATION } from "../../../machinery/tenant-location.ts";
import { MASTERS } from "../../auth/rbac/access.ts";
import { API_AUDIENCE } from "../../auth/tokens/credential.ts";
import type { SigningKeys } from "../../auth/tokens/signing-keys.ts";
import { signUserToken } from "../../auth/tokens/user-tokens.ts";
import type { Clusters } from "../../storage/cluster.ts";
import { visitInService } from "../../tenancy/visit.ts";
import type { IssueToken } from "./token-request.ts";

export type Publication = Pick<Options, "publicUrl" | "behindProxy">;

function locationOf(
  { spec: { hostname } }: Tenant,
  { publicUrl, behindProxy }: Publication,
): Record<string, string> | undefined {
  if (!hostname && !publicUrl) return undefined;
  return {
    ...(publicUrl && { [TENANT_LOCATION.publicUrl]: publicUrl }),
    ...(hostname && { [TENANT_LOCATION.hostname]: hostname }),
    ...(behindProxy && { [TENANT_LOCATION.behindProxy]: "true" }),
  };
}

/** A token of the tenant's administrator. */
export const tenantToken =
  (keys: SigningKeys, clusters: Clusters, publication: Publication): IssueToken<Tenant> =>
  async ({ now, credential }, tenant, wish) => {
    if (wish.boundObjectRef || wish.audiences.some((audience) => audience !== API_AUDIENCE))
      throw badRequest("an administrator's token is for the tenant's API alone, and cannot be bound to an object");
    const administrator = { username: "admin", groups: [MASTERS] };
    const issued = await visitInService(clusters, tenant, (cluster) =>
      signUserToken(keys, { cluster, now, credential }, administrator, wish.seconds),
    );
    if (!issued) throw unavailable("the tenant is being created or deleted, please try again later");
    return { ...issued, annotations: locationOf(tenant, publication) };
  };
