import type { Tenant } from "../../../apis/tenancy/index.ts";
import { badRequest, unavailable } from "../../../machinery/status.ts";
import { MASTERS } from "../../auth/rbac/access.ts";
import { API_AUDIENCE } from "../../auth/tokens/credential.ts";
import { signUserToken } from "../../auth/tokens/user-tokens.ts";
import { visitTenant } from "../../tenancy/directory.ts";
import { tokenRequest } from "./token-request.ts";

/** A token of the tenant's administrator. */
export const tenantToken = tokenRequest<Tenant>("tenant", async ({ runtime }, tenant, wish) => {
  if (wish.boundObjectRef || wish.audiences.some((audience) => audience !== API_AUDIENCE))
    throw badRequest("an administrator's token is for the tenant's API alone, and cannot be bound to an object");
  const administrator = { username: "admin", groups: [MASTERS] };
  const issued = await visitTenant(runtime, tenant, (cluster) =>
    signUserToken(runtime.secret, cluster, administrator, wish.seconds),
  );
  if (!issued) throw unavailable("the tenant is being created or deleted, please try again later");
  return issued;
});
