import { conversionTrust } from "../extensions/ca-bundle.ts";
import { namespaceLifecycle } from "./namespace-lifecycle.ts";
import type { AdmissionPlugin } from "./plugin.ts";

/** In running order: first every `mutate`, then every `validate`. */
export const builtinPlugins: readonly AdmissionPlugin[] = [namespaceLifecycle, conversionTrust];
