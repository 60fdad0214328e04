import type { SelfSubjectReview, TokenReview } from "../../../apis/generated/authentication.v1.ts";
import { timestamp } from "../../../machinery/object.ts";
import { badRequest } from "../../../machinery/status.ts";
import type { Authenticator } from "../../auth/authenticator.ts";
import { API_AUDIENCE, TokenRefused } from "../../auth/tokens/credential.ts";
import type { Admission } from "../../contracts/admission.ts";
import { admitRequest } from "../request/admit.ts";
import type { Handler } from "../request/call.ts";
import { respond, reviewFormat } from "../response/respond.ts";
import { review } from "./review.ts";

const INVALID = "invalid bearer token";

export const tokenReview = (authenticator: Authenticator): ((admission: Admission) => Handler) =>
  review<TokenReview>(async ({ spec: { token, audiences = [API_AUDIENCE] } }, call) => {
    if (!token) throw badRequest("token is required for TokenReview in authentication");
    try {
      const { user, audiences: granted } = await authenticator.verify(call, token, audiences);
      return { authenticated: true, user, audiences: audiences.filter((audience) => granted.includes(audience)) };
    } catch (error) {
      if (!(error instanceof TokenRefused)) throw error;
      return { user: {}, error: error.message ? `[${INVALID}, ${error.message}]` : INVALID };
    }
  });

/** Unlike the other reviews, its answer keeps nothing of the question. */
export const selfSubjectReview =
  (admission: Admission): Handler =>
  async (call, target) => {
    const { resource } = target;
    await admitRequest(admission, call, target, resource);
    const answer: SelfSubjectReview = {
      apiVersion: resource.apiVersion,
      kind: resource.kind,
      metadata: { creationTimestamp: timestamp(call.now()) },
      status: { userInfo: call.user },
    };
    return respond(call, resource, resource.type.conform(answer), 201, reviewFormat(call, resource));
  };
