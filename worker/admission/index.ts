import type { AdmissionPlugin } from "../contracts/admission.ts";
import { tenantAdmission } from "../tenancy/admission.ts";
import { backendAdmission } from "./plugins/api-services.ts";
import { conversionTrust } from "./plugins/ca-bundle.ts";
import {
  certificateApproval,
  certificateSignature,
  certificateSigning,
  certificateSubjectRestriction,
} from "./plugins/certificates.ts";
import { claimResize } from "./plugins/claim-resize.ts";
import { defaultIngressClass } from "./plugins/default-ingress-class.ts";
import { defaultStorageClass } from "./plugins/default-storage-class.ts";
import { defaultTolerationSeconds } from "./plugins/default-tolerations.ts";
import { deviceAdminAccess } from "./plugins/device-admin-access.ts";
import { limitRanger } from "./plugins/limit-ranger.ts";
import { namespaceLifecycle } from "./plugins/namespace-lifecycle.ts";
import { priority } from "./plugins/priority.ts";
import { rbacEscalation } from "./plugins/rbac-escalation.ts";
import { runtimeClass } from "./plugins/runtime-class.ts";
import { serviceAccount } from "./plugins/service-account.ts";
import { storageProtection } from "./plugins/storage-protection.ts";
import { taintNodesByCondition } from "./plugins/taint-nodes.ts";
import { podSecurity } from "./pod-security/index.ts";
import { paramAccess } from "./policies/param-access.ts";
import { validatingPolicies } from "./policies/validating.ts";
import { resourceQuota } from "./quota/index.ts";
import { mutatingWebhooks } from "./webhooks/mutating.ts";
import { webhookTrust } from "./webhooks/trust.ts";
import { validatingWebhooks } from "./webhooks/validating.ts";

const leadingPlugins: readonly AdmissionPlugin[] = [
  namespaceLifecycle,
  limitRanger,
  serviceAccount,
  taintNodesByCondition,
  podSecurity,
  priority,
  defaultTolerationSeconds,
  defaultStorageClass,
  storageProtection,
  claimResize,
  runtimeClass,
  certificateSignature,
  certificateApproval,
  certificateSigning,
  certificateSubjectRestriction,
  defaultIngressClass,
  deviceAdminAccess,
  conversionTrust,
  backendAdmission,
  rbacEscalation,
  tenantAdmission,
  webhookTrust,
  paramAccess,
];

/** In running order: first every `mutate`, then every `validate`. Quota is last, to count only what all others admit. */
export function pluginsWith(added: readonly AdmissionPlugin[]): AdmissionPlugin[] {
  return [...leadingPlugins, ...added, mutatingWebhooks, validatingPolicies, validatingWebhooks, resourceQuota];
}
