import type { Resource } from "../../machinery/resource.ts";
import { validatingAdmissionPolicyBindings } from "./bindings.ts";
import { validatingAdmissionPolicies } from "./policies.ts";
import { mutatingWebhookConfigurations, validatingWebhookConfigurations } from "./webhooks.ts";

export const resources: Resource[] = [
  mutatingWebhookConfigurations,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
  validatingWebhookConfigurations,
];
