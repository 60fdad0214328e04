import { authorize, refusal } from "../auth/rbac/authorize.ts";
import { accessOf } from "../endpoints/request/access.ts";
import { allowCreator, isTokenAccess } from "../tenancy/creator.ts";
import type { Filter } from "./filter.ts";

/** Runs after impersonation, so `user` is the identity being acted as. */
export const authorization: Filter = async ({ env: exchange }, next) => {
  const access = accessOf(exchange.info);
  let decision = authorize(exchange.cluster.configuration, exchange.user, access);
  if (!decision.isAllowed && isTokenAccess(exchange, access))
    decision = (await allowCreator(exchange, exchange.info.name)) ?? decision;

  exchange.annotate("authorization.k8s.io/decision", decision.isAllowed ? "allow" : "forbid");
  exchange.annotate("authorization.k8s.io/reason", decision.reason ?? "");
  if (!decision.isAllowed) throw refusal(exchange.user, access, decision);

  await next();
};
