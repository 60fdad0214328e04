import { customResourceDefinitions } from "../../../apis/apiextensions/index.ts";
import type { CustomResourceDefinition } from "../../../apis/generated/apiextensions.v1.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";
import type { Call } from "../../contracts/call.ts";
import { createOutbound } from "../../platform/outbound.ts";

/** Workers cannot take a CA for one request, and the owner of a webhook should learn that on saving it. */
export function warnOfCaBundle(call: Call, config: { caBundle?: string } | undefined, field: string): void {
  if (!config?.caBundle || createOutbound(call.runtime.env, call.runtime.options).honoursCaBundle) return;
  call.warn(
    `${field}.caBundle: has no effect on Cloudflare, where a server needs a publicly trusted certificate or a service binding`,
  );
}

export const conversionTrust: AdmissionPlugin = {
  name: "ConversionTrust",
  validate({ call, resource, subresource, object }) {
    if (resource !== customResourceDefinitions || subresource || !object) return;
    const { conversion } = (object as CustomResourceDefinition).spec;
    warnOfCaBundle(call, conversion?.webhook?.clientConfig, "spec.conversion.webhook.clientConfig");
  },
};
