import type { WebhookConfiguration } from "../../../apis/admissionregistration/webhooks.ts";
import {
  mutatingWebhookConfigurations,
  validatingWebhookConfigurations,
} from "../../../apis/admissionregistration/webhooks.ts";
import { customResourceDefinitions } from "../../../apis/apiextensions/index.ts";
import { apiServices, isHandedOver } from "../../../apis/apiregistration/index.ts";
import type { CustomResourceDefinition } from "../../../apis/generated/apiextensions.v1.ts";
import type { APIService } from "../../../apis/generated/apiregistration.v1.ts";
import { webhookControllers } from "../../../apis/webhookcontrollers/index.ts";
import type { WebhookController } from "../../../machinery/webhook-controller.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";
import type { Egress } from "../../egress/egress.ts";

type Trusting = readonly [field: string, config: { caBundle?: string } | undefined];

function serversNamedBy({ resource, object }: AdmissionRequest): Trusting[] {
  if (resource === apiServices && isHandedOver((object as APIService).spec))
    return [["spec", (object as APIService).spec]];
  if (resource === webhookControllers) return [["spec.clientConfig", (object as WebhookController).spec.clientConfig]];
  if (resource === customResourceDefinitions) {
    const { conversion } = (object as CustomResourceDefinition).spec;
    return [["spec.conversion.webhook.clientConfig", conversion?.webhook?.clientConfig]];
  }
  if (resource !== mutatingWebhookConfigurations && resource !== validatingWebhookConfigurations) return [];
  return (
    (object as WebhookConfiguration).webhooks?.map(({ clientConfig }, i) => [
      `webhooks[${i}].clientConfig`,
      clientConfig,
    ]) ?? []
  );
}

/** Workers cannot take a CA for one request, and the owner of a webhook should learn that on saving it. */
export function caBundleWarnings({ honoursCaBundle }: Pick<Egress, "honoursCaBundle">): AdmissionPlugin {
  const why = "has no effect on Cloudflare, where a server needs a publicly trusted certificate or a service binding";
  return {
    name: "CaBundleWarnings",
    validate(request) {
      if (honoursCaBundle || request.subresource || !request.object) return;
      for (const [field, config] of serversNamedBy(request))
        if (config?.caBundle) request.call.warn(`${field}.caBundle: ${why}`);
    },
  };
}
