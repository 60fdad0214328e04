import type {
  SelfSubjectAccessReview,
  SelfSubjectAccessReviewSpec,
  SelfSubjectRulesReview,
  SubjectAccessReview,
  SubjectAccessReviewStatus,
} from "../../../apis/generated/authorization.v1.ts";
import type { User } from "../../../machinery/object.ts";
import { badRequest } from "../../../machinery/status.ts";
import type { Access } from "../../auth/rbac/access.ts";
import { authorize, missingRole } from "../../auth/rbac/authorize.ts";
import { grantsTo, rulesOfRole, rulesOfUser } from "../../auth/rbac/grants.ts";
import type { Call } from "../../contracts/call.ts";
import { review } from "./review.ts";

function accessIn({ resourceAttributes, nonResourceAttributes }: SelfSubjectAccessReviewSpec): Access {
  if (!resourceAttributes) return { verb: nonResourceAttributes?.verb ?? "", path: nonResourceAttributes?.path ?? "" };
  const { verb = "", group, resource: plural, subresource, namespace, name = "" } = resourceAttributes;
  return { verb, group, plural, subresource, namespace, name };
}

function decide({ cluster }: Call, user: User, spec: SelfSubjectAccessReviewSpec): SubjectAccessReviewStatus {
  const { isAllowed, reason } = authorize(cluster.configuration, user, accessIn(spec));
  return { allowed: isAllowed, reason };
}

export const subjectAccessReview = review<SubjectAccessReview>(({ spec }, call) =>
  decide(call, { username: spec.user ?? "", groups: spec.groups ?? [] }, spec),
);

export const selfSubjectAccessReview = review<SelfSubjectAccessReview>(({ spec }, call) =>
  decide(call, call.user, spec),
);

export const selfSubjectRulesReview = review<SelfSubjectRulesReview>(
  ({ spec: { namespace } }, { cluster, user }) => {
    if (!namespace) throw badRequest("no namespace on request");
    const rules = rulesOfUser(cluster.configuration, user, namespace);
    const dangling = [...grantsTo(cluster.configuration, user, namespace)].filter(
      (grant) => !rulesOfRole(cluster.configuration, grant.roleRef, grant.namespace),
    );
    return {
      evaluationError: [...new Set(dangling.map(missingRole))].join(", "),
      resourceRules: rules.filter(({ resources }) => resources),
      nonResourceRules: rules.filter(({ nonResourceURLs }) => nonResourceURLs),
      incomplete: false,
    };
  },
  { spec: {} },
);
