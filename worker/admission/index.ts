import { conversionTrust } from "../extensions/ca-bundle.ts";
import { tenantAdmission } from "../tenancy/admission.ts";
import type { AdmissionPlugin } from "./plugin.ts";
import { defaultTolerationSeconds } from "./plugins/default-tolerations.ts";
import { limitRanger } from "./plugins/limit-ranger.ts";
import { namespaceLifecycle } from "./plugins/namespace-lifecycle.ts";
import { priority } from "./plugins/priority.ts";
import { rbacEscalation } from "./plugins/rbac-escalation.ts";
import { serviceAccount } from "./plugins/service-account.ts";
import { taintNodesByCondition } from "./plugins/taint-nodes.ts";
import { podSecurity } from "./pod-security/index.ts";
import { resourceQuota } from "./quota/index.ts";

/** In running order: first every `mutate`, then every `validate`. */
export const builtinPlugins: readonly AdmissionPlugin[] = [
  namespaceLifecycle,
  limitRanger,
  serviceAccount,
  taintNodesByCondition,
  podSecurity,
  priority,
  defaultTolerationSeconds,
  conversionTrust,
  rbacEscalation,
  tenantAdmission,
  resourceQuota,
];
