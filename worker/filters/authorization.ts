import { authorize, refusal } from "../auth/rbac/authorize.ts";
import { accessOf } from "../endpoints/request/access.ts";
import type { ApiCall } from "../endpoints/request/call.ts";
import { allowCreator, type CreatorDecision } from "../tenancy/creator.ts";
import type { Filter } from "./filter.ts";

/** It goes first, so that nothing in the client's own selector can change its meaning. */
function narrowed(call: ApiCall, selector: string): ApiCall {
  const url = new URL(call.info.url);
  const asked = url.searchParams.get("fieldSelector") ?? "";
  if (asked.startsWith(`${selector},`)) return call;
  url.searchParams.set("fieldSelector", `${selector},${asked}`);
  return { ...call, info: { ...call.info, url } };
}

/** Runs after impersonation, so `user` is the identity being acted as. */
export const authorization: Filter = async (c, next) => {
  const call = c.get("call");
  const access = accessOf(call.info);
  let decision: CreatorDecision = authorize(call.cluster.configuration, call.user, access);
  if (!decision.isAllowed) decision = (await allowCreator(call, access)) ?? decision;

  call.annotate("authorization.k8s.io/decision", decision.isAllowed ? "allow" : "forbid");
  call.annotate("authorization.k8s.io/reason", decision.reason ?? "");
  if (!decision.isAllowed) throw refusal(call.user, access, decision);
  if (decision.fieldSelector) c.set("call", narrowed(call, decision.fieldSelector));

  await next();
};
