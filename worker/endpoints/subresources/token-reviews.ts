import type { SelfSubjectReview, TokenReview } from "../../../apis/generated/authentication.v1.ts";
import { timestamp } from "../../../machinery/object.ts";
import { badRequest } from "../../../machinery/status.ts";
import { verifyToken } from "../../auth/authenticator.ts";
import { API_AUDIENCE, TokenRefused } from "../../auth/tokens/credential.ts";
import type { Handler } from "../handlers/verbs.ts";
import { respond } from "../response/respond.ts";
import { admitRequest } from "./admit.ts";
import { review } from "./review.ts";

const INVALID = "invalid bearer token";

export const tokenReview = review<TokenReview>(async ({ spec: { token, audiences = [API_AUDIENCE] } }, call) => {
  if (!token) throw badRequest("token is required for TokenReview in authentication");
  try {
    const { user, audiences: granted } = await verifyToken(call, token, audiences);
    return { authenticated: true, user, audiences: audiences.filter((audience) => granted.includes(audience)) };
  } catch (error) {
    if (!(error instanceof TokenRefused)) throw error;
    return { user: {}, error: error.message ? `[${INVALID}, ${error.message}]` : INVALID };
  }
});

/** Unlike the other reviews, its answer keeps nothing of the question. */
export const selfSubjectReview: Handler = async (exchange, target) => {
  const { resource } = target;
  await admitRequest(exchange, target, resource);
  const answer: SelfSubjectReview = {
    apiVersion: resource.apiVersion,
    kind: resource.kind,
    metadata: { creationTimestamp: timestamp(Date.now()) },
    status: { userInfo: exchange.user },
  };
  return respond(exchange, resource, resource.type.conform(answer), 201);
};
