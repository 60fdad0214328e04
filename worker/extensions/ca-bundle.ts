import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import type { CustomResourceDefinition } from "../../apis/generated/apiextensions.v1.ts";
import type { AdmissionPlugin } from "../admission/plugin.ts";
import { createOutbound } from "../outbound/index.ts";

/** Workers cannot take a CA for one request, and the owner of a conversion webhook should learn that on saving it. */
export const conversionTrust: AdmissionPlugin = {
  name: "ConversionTrust",
  validate({ call, resource, subresource, object }) {
    if (resource !== customResourceDefinitions || subresource || !object) return;
    const caBundle = (object as CustomResourceDefinition).spec.conversion?.webhook?.clientConfig?.caBundle;
    if (!caBundle || createOutbound(call.runtime.env, call.runtime.options).honoursCaBundle) return;
    call.warn(
      "spec.conversion.webhook.clientConfig.caBundle: has no effect on Cloudflare, where a webhook needs a publicly trusted certificate or a service binding",
    );
  },
};
