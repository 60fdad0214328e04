import { tenants } from "../../apis/tenancy/index.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import type { Access, Decision } from "../auth/rbac/access.ts";
import { isAllowed } from "../auth/rbac/authorize.ts";
import { AUTHENTICATED } from "../auth/tokens/credential.ts";
import type { Call } from "../contracts/call.ts";
import { getObject } from "../storage/objects.ts";

const { group, plural } = tenants;

export function isTokenAccess({ cluster }: Call, access: Access): boolean {
  const isToken = access.subresource === "token" && access.group === group && access.plural === plural;
  return isToken && access.verb === "create" && !access.namespace && cluster.address.id === ROOT_TENANT;
}

/** Whoever created a Tenant may get its administrator's token, for as long as they may create it. */
export async function allowCreator(call: Call, name: string): Promise<Decision | undefined> {
  const { username, uid, groups } = call.user;
  if (!groups.includes(AUTHENTICATED) || !isAllowed(call, { verb: "create", group, plural })) return undefined;
  const creator = (await getObject(call, tenants, "", name))?.status?.creator;
  const isCreator = creator?.username === username && creator.uid === uid;
  return isCreator ? { isAllowed: true, reason: "allowed as the tenant's creator" } : undefined;
}
