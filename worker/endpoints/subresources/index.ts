import type { Handler } from "../handlers/verbs.ts";
import { tenantSnapshot } from "../snapshots/backup.ts";
import { tenantRestore } from "../snapshots/restore.ts";
import { selfSubjectAccessReview, selfSubjectRulesReview, subjectAccessReview } from "./access-reviews.ts";
import { accountToken } from "./account-token.ts";
import { componentStatus } from "./component-statuses.ts";
import { POD_ACTIONS } from "./pods/index.ts";
import { proxyToNode, proxyToService } from "./proxy.ts";
import { tenantToken } from "./tenant-token.ts";
import { tenantUsage } from "./tenant-usage.ts";
import { selfSubjectReview, tokenReview } from "./token-reviews.ts";

/**
 * Handlers of what is not stored: a kind's `actions`, as `plural.group/subresource`, and resources without `watch`, as
 * `plural.group`. The core group has no suffix. The verb has been checked against the definition.
 */
export const ACTIONS: Readonly<Record<string, Handler>> = {
  ...POD_ACTIONS,
  componentstatuses: componentStatus,
  "localsubjectaccessreviews.authorization.k8s.io": subjectAccessReview,
  "nodes/proxy": proxyToNode,
  "selfsubjectaccessreviews.authorization.k8s.io": selfSubjectAccessReview,
  "selfsubjectrulesreviews.authorization.k8s.io": selfSubjectRulesReview,
  "selfsubjectreviews.authentication.k8s.io": selfSubjectReview,
  "serviceaccounts/token": accountToken,
  "services/proxy": proxyToService,
  "subjectaccessreviews.authorization.k8s.io": subjectAccessReview,
  "tenants.tenancy.edgeplane.dev/restore": tenantRestore,
  "tenants.tenancy.edgeplane.dev/snapshot": tenantSnapshot,
  "tenants.tenancy.edgeplane.dev/token": tenantToken,
  "tenants.tenancy.edgeplane.dev/usage": tenantUsage,
  "tokenreviews.authentication.k8s.io": tokenReview,
};
