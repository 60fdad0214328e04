import { conversionTrust } from "../extensions/ca-bundle.ts";
import { namespaceLifecycle } from "./namespace-lifecycle.ts";
import type { AdmissionPlugin } from "./plugin.ts";
import { rbacEscalation } from "./rbac-escalation.ts";

/** In running order: first every `mutate`, then every `validate`. */
export const builtinPlugins: readonly AdmissionPlugin[] = [namespaceLifecycle, conversionTrust, rbacEscalation];
