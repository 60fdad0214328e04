import type { Authenticator } from "../../auth/authenticator.ts";
import type { SigningKeys } from "../../auth/tokens/signing-keys.ts";
import type { Admission } from "../../contracts/admission.ts";
import type { Egress } from "../../egress/egress.ts";
import type { Registry } from "../../registry/index.ts";
import type { Clusters } from "../../storage/cluster.ts";
import type { Handler } from "../request/call.ts";
import { selfSubjectAccessReview, selfSubjectRulesReview, subjectAccessReview } from "./access-reviews.ts";
import { accountToken } from "./account-token.ts";
import { componentStatus } from "./component-statuses.ts";
import { podSubresources } from "./pods/index.ts";
import { proxyToNode, proxyToService } from "./proxy.ts";
import { type Publication, tenantToken } from "./tenant-token.ts";
import { tenantUsage } from "./tenant-usage.ts";
import { tokenRequest } from "./token-request.ts";
import { selfSubjectReview, tokenReview } from "./token-reviews.ts";

export interface SubresourceParts {
  readonly registry: Registry;
  readonly admission: Admission;
  readonly authenticator: Authenticator;
  readonly keys: SigningKeys;
  readonly egress: Egress;
  readonly clusters: Clusters;
  readonly publication: Publication;
}

/** Handlers of what is not stored: a kind's `actions`, and resources without `watch`. Each gets only what it uses. */
export function createSubresources(parts: SubresourceParts): Record<string, Handler> {
  const { registry, admission, authenticator, keys, egress, clusters } = parts;
  return {
    ...podSubresources(registry, admission),
    componentstatuses: componentStatus,
    "localsubjectaccessreviews.authorization.k8s.io": subjectAccessReview(admission),
    "nodes/proxy": proxyToNode,
    "selfsubjectaccessreviews.authorization.k8s.io": selfSubjectAccessReview(admission),
    "selfsubjectrulesreviews.authorization.k8s.io": selfSubjectRulesReview(admission),
    "selfsubjectreviews.authentication.k8s.io": selfSubjectReview(admission),
    "serviceaccounts/token": tokenRequest(registry, admission, "service account", accountToken(keys)),
    "services/proxy": proxyToService(egress),
    "subjectaccessreviews.authorization.k8s.io": subjectAccessReview(admission),
    "tenants.tenancy.edgeplane.dev/token": tokenRequest(
      registry,
      admission,
      "tenant",
      tenantToken(keys, clusters, parts.publication),
    ),
    "tenants.tenancy.edgeplane.dev/usage": tenantUsage(clusters),
    "tokenreviews.authentication.k8s.io": tokenReview(authenticator)(admission),
  };
}
