// Whoever may create tenants may also see and delete those that they created, and get their administrators' tokens.

import { type Creator, idOfCreator } from "../../apis/tenancy/creators.ts";
import { tenants } from "../../apis/tenancy/index.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { notFound } from "../../machinery/status.ts";
import type { Access, Decision } from "../auth/rbac/access.ts";
import { isAllowed } from "../auth/rbac/authorize.ts";
import { AUTHENTICATED } from "../auth/tokens/credential.ts";
import type { Call } from "../contracts/call.ts";
import { getObject } from "../storage/objects.ts";

/** A list or watch is allowed only under `fieldSelector`. */
export type CreatorDecision = Decision & { readonly fieldSelector?: string };

const { group, plural } = tenants;
const ALLOWED: Decision = { isAllowed: true, reason: "allowed as the tenant's creator" };

export function isSameCreator(one: Creator | undefined, other: Creator): boolean {
  return one !== undefined && idOfCreator(one) === idOfCreator(other);
}

export function selectorOfCreator({ username = "", uid = "" }: Creator): string {
  const escaped = (value: string): string => value.replace(/[\\,=]/g, "\\$&");
  return `status.creator.username==${escaped(username)},status.creator.uid==${escaped(uid)}`;
}

/** For an access that RBAC has not allowed. */
export async function allowCreator(call: Call, access: Access): Promise<CreatorDecision | undefined> {
  const { verb, subresource, namespace, name = "" } = access;
  if (access.group !== group || access.plural !== plural || namespace) return undefined;
  if (call.cluster.address.id !== ROOT_TENANT || !call.user.groups.includes(AUTHENTICATED)) return undefined;
  if (!isAllowed(call, { verb: "create", group, plural })) return undefined;

  if (!subresource && (verb === "list" || verb === "watch"))
    return { ...ALLOWED, fieldSelector: selectorOfCreator(call.user) };
  const isOnObject = !subresource && (verb === "get" || verb === "delete");
  if (!isOnObject && !(subresource === "token" && verb === "create")) return undefined;
  const tenant = await getObject(call, tenants, "", name);
  // A create would tell them as much, and a client that waits for a deletion needs to hear it.
  if (!tenant && isOnObject) throw notFound(tenants, name);
  return isSameCreator(tenant?.status?.creator, call.user) ? ALLOWED : undefined;
}
