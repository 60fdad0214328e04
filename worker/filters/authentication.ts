import { unauthorized } from "../../machinery/status.ts";
import type { Authenticator } from "../auth/authenticator.ts";
import { ANONYMOUS, API_AUDIENCE, TokenRefused } from "../auth/tokens/credential.ts";
import { bearerToken } from "../endpoints/request/bearer.ts";
import type { Filter } from "./filter.ts";

const API_AUDIENCES = [API_AUDIENCE];
const REFUSAL_ANNOTATION = "authentication.edgeplane.dev/refusal";

/** A token that is no good is a 401, and only its audit event says why. A request without any is anonymous. */
export function authentication(authenticator: Authenticator): Filter {
  return async (c, next) => {
    const call = c.get("call");
    const token = bearerToken(call.request);
    const credential = !token
      ? ANONYMOUS
      : await authenticator.verify(call, token, API_AUDIENCES).catch((error) => {
          if (!(error instanceof TokenRefused)) throw error;
          call.annotate(REFUSAL_ANNOTATION, error.message || "the token is no JWT");
          throw unauthorized();
        });
    call.attempt.authenticated = credential.user;
    c.set("call", { ...call, credential, user: credential.user });
    await next();
  };
}
