import type { Resource } from "../../machinery/resource.ts";
import { validatingAdmissionPolicyBindings } from "./bindings.ts";
import {
  betaBindings,
  betaPolicies,
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
} from "./mutating-policies.ts";
import { validatingAdmissionPolicies } from "./policies.ts";
import { mutatingWebhookConfigurations, validatingWebhookConfigurations } from "./webhooks.ts";

export const resources: Resource[] = [
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
  mutatingWebhookConfigurations,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
  validatingWebhookConfigurations,
  betaPolicies,
  betaBindings,
];

/** Each kind of policy, with the kind that binds it. */
export const POLICY_KINDS: readonly (readonly [policies: Resource, bindings: Resource])[] = [
  [mutatingAdmissionPolicies, mutatingAdmissionPolicyBindings],
  [validatingAdmissionPolicies, validatingAdmissionPolicyBindings],
];
