import {
  mutatingWebhookConfigurations,
  validatingWebhookConfigurations,
  type WebhookConfiguration,
} from "../../../apis/admissionregistration/webhooks.ts";
import { warnOfCaBundle } from "../../extensions/ca-bundle.ts";
import type { AdmissionPlugin } from "../plugin.ts";

export const webhookTrust: AdmissionPlugin = {
  name: "WebhookTrust",
  validate({ call, resource, object }) {
    if (resource !== mutatingWebhookConfigurations && resource !== validatingWebhookConfigurations) return;
    for (const [i, { clientConfig }] of (object as WebhookConfiguration | undefined)?.webhooks?.entries() ?? [])
      warnOfCaBundle(call, clientConfig, `webhooks[${i}].clientConfig`);
  },
};
