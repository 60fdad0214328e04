import { authorize, refusal } from "../auth/rbac/authorize.ts";
import { accessOf } from "../endpoints/request/access.ts";
import { allowCreator, isTokenAccess } from "../tenancy/creator.ts";
import type { Filter } from "./filter.ts";

/** Runs after impersonation, so `user` is the identity being acted as. */
export const authorization: Filter = async (c, next) => {
  const call = c.get("call");
  const access = accessOf(call.info);
  let decision = authorize(call.cluster.configuration, call.user, access);
  if (!decision.isAllowed && isTokenAccess(call, access))
    decision = (await allowCreator(call, call.info.name)) ?? decision;

  call.annotate("authorization.k8s.io/decision", decision.isAllowed ? "allow" : "forbid");
  call.annotate("authorization.k8s.io/reason", decision.reason ?? "");
  if (!decision.isAllowed) throw refusal(call.user, access, decision);

  await next();
};
