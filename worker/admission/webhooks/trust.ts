import {
  mutatingWebhookConfigurations,
  validatingWebhookConfigurations,
  type WebhookConfiguration,
} from "../../../apis/admissionregistration/webhooks.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";
import { warnOfCaBundle } from "../plugins/ca-bundle.ts";

export const webhookTrust: AdmissionPlugin = {
  name: "WebhookTrust",
  validate({ call, resource, object }) {
    if (resource !== mutatingWebhookConfigurations && resource !== validatingWebhookConfigurations) return;
    for (const [i, { clientConfig }] of (object as WebhookConfiguration | undefined)?.webhooks?.entries() ?? [])
      warnOfCaBundle(call, clientConfig, `webhooks[${i}].clientConfig`);
  },
};
