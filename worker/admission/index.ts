import type { AdmissionPlugin } from "../contracts/admission.ts";
import type { Egress } from "../egress/egress.ts";
import { mutateWith } from "./chain.ts";
import { configuredMutation } from "./mutation.ts";
import { backendLimit } from "./plugins/api-services.ts";
import { caBundleWarnings } from "./plugins/ca-bundle.ts";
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
import { podSecurity } from "./plugins/pod-security.ts";
import { priority } from "./plugins/priority.ts";
import { rbacEscalation } from "./plugins/rbac-escalation.ts";
import { runtimeClass } from "./plugins/runtime-class.ts";
import { serviceAccount } from "./plugins/service-account.ts";
import { storageProtection } from "./plugins/storage-protection.ts";
import { taintNodesByCondition } from "./plugins/taint-nodes.ts";
import { tokenSecrets } from "./plugins/token-secrets.ts";
import { controllerRights } from "./plugins/webhook-controllers.ts";
import { paramAccess } from "./policies/param-access.ts";
import { validatingPolicies } from "./policies/validating.ts";
import { validatingWebhooks } from "./webhooks/validating.ts";

/** Only what a tenant has configured itself. */
export function configuredPlugins(egress: Egress): AdmissionPlugin[] {
  return [configuredMutation(egress, async () => undefined), validatingPolicies, validatingWebhooks(egress)];
}

/** In running order: first every `mutate`, then every `validate`. `added` come before the tenant's own rules. */
export function pluginsWith(egress: Egress, added: readonly AdmissionPlugin[]): AdmissionPlugin[] {
  const compiledIn = [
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
    backendLimit,
    rbacEscalation,
    caBundleWarnings(egress),
    paramAccess,
    tokenSecrets,
    controllerRights,
    ...added,
  ];
  const mutation = configuredMutation(egress, (request) => mutateWith(compiledIn, request));
  return [...compiledIn, mutation, validatingPolicies, validatingWebhooks(egress)];
}
