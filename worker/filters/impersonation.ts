import { impersonatedUser } from "../auth/impersonation.ts";
import type { Filter } from "./filter.ts";

export const impersonation: Filter = (c, next) => {
  const call = c.get("call");
  const user = impersonatedUser(call, call.request.headers);
  call.attempt.impersonated = user;
  if (user) c.set("call", { ...call, user });
  return next();
};
