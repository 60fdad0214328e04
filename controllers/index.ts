import type { Controller } from "../machinery/controller.ts";
import { accountTokens } from "./account-tokens.ts";
import { aggregationControllers } from "./aggregation/index.ts";
import type { ControllerContext } from "./context.ts";
import { definitionCleanup } from "./crd-cleanup.ts";
import { definitionNaming } from "./crd-naming.ts";
import { defaultAccount } from "./default-account.ts";
import { eventExpiry } from "./event-expiry.ts";
import { flowControlUpkeep } from "./flow-control.ts";
import { garbageCollection } from "./garbage/index.ts";
import { namespaceDeletion } from "./namespace-deletion.ts";
import { nodeTaint } from "./node-taint.ts";
import { policyTypes } from "./policy-types.ts";
import { quotaUsage } from "./quota-usage.ts";
import { revocationExpiry } from "./revocation-expiry.ts";
import { roleAggregation } from "./role-aggregation.ts";
import { sharingControllers } from "./sharing/index.ts";
import { simulation } from "./simulation/index.ts";
import { attributesProtection, claimProtection, volumeProtection } from "./storage-protection.ts";
import { tenantDeletion } from "./tenancy/deletion.ts";
import { tenantInspection } from "./tenancy/inspection.ts";
import { tenantProvisioning } from "./tenancy/provisioning.ts";
import { restoreHandover } from "./tenancy/restore.ts";
import { accountClosing } from "./tenancy/usage.ts";
import { tokenTracking } from "./token-tracking.ts";
import { trustCopy, trustRollout } from "./trust.ts";
import { hookControllers } from "./webhook/index.ts";

export const builtinControllers: readonly Controller<ControllerContext>[] = [
  restoreHandover,
  tenantProvisioning,
  tenantDeletion,
  tenantInspection,
  accountClosing,
  trustCopy,
  trustRollout,
  revocationExpiry,
  definitionNaming,
  definitionCleanup,
  quotaUsage,
  ...aggregationControllers,
  garbageCollection,
  namespaceDeletion,
  defaultAccount,
  accountTokens,
  eventExpiry,
  flowControlUpkeep,
  nodeTaint,
  roleAggregation,
  volumeProtection,
  claimProtection,
  attributesProtection,
  simulation,
  tokenTracking,
  policyTypes,
  ...sharingControllers,
  ...hookControllers,
];
