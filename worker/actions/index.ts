import type { Handler } from "../endpoints/verbs.ts";
import { POD_ACTIONS } from "./pods/index.ts";
import { tenantToken } from "./tenant-token.ts";

/**
 * Handlers of what is not stored: a kind's `actions`, as `plural.group/subresource`, and resources without `watch`, as
 * `plural.group`. The core group has no suffix. The verb has been checked against the definition.
 */
export const ACTIONS: Readonly<Record<string, Handler>> = {
  ...POD_ACTIONS,
  "tenants.tenancy.edgeplane.dev/token": tenantToken,
};
