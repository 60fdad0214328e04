import { parseExportName } from "../../apis/kcp/bindings.ts";
import { boundExportIn } from "../../apis/kcp/bound.ts";
import { grantFor } from "../../apis/kcp/grants.ts";
import { unavailable } from "../../machinery/status.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../contracts/admission.ts";
import { type Call, internalCall } from "../contracts/call.ts";
import type { Egress } from "../egress/egress.ts";
import { BadAnswer } from "../egress/webhook.ts";
import { OutboundError } from "../platform/outbound.ts";
import { TenantGone, unlessGone } from "../storage/errors.ts";
import { withoutTenantName, withTenantName } from "../storage/export-codecs.ts";
import { nameOf, type Tenants } from "./parts.ts";

/** The plugins that run what a tenant has configured: its webhooks and its policies. */
type TenantPlugins = (egress: Egress) => readonly AdmissionPlugin[];

/** Calls go to the provider's Services. A failure loses its cause, or simulated pods in the consumer could excuse it. */
function egressOf(provider: Call, egress: Egress): Egress {
  return {
    ...egress,
    fetch: (_consumer, target, init) =>
      egress.fetch(provider, target, init).catch((error: unknown) => {
        throw error instanceof OutboundError ? new BadAnswer(error.message) : error;
      }),
  };
}

/**
 * Puts a write to a bound kind before its provider's webhooks and policies. The consumer knows a revision of the
 * provider's configuration that has them, so a cached one from then on will do, and the provider's store is not asked.
 */
export function providerRules(tenants: Tenants, egress: Egress, pluginsOf: TenantPlugins): AdmissionPlugin {
  function judged<T>(
    request: AdmissionRequest,
    judge: (plugins: readonly AdmissionPlugin[], request: AdmissionRequest) => Promise<T>,
  ): Promise<T | undefined> | undefined {
    const { call, resource, object, previous } = request;
    const { configuration } = call.cluster;
    const name = resource.definedBy?.export;
    const bound = name ? boundExportIn(configuration, parseExportName(name)) : undefined;
    if (!bound?.rulesAt || !grantFor(configuration, bound, resource)) return undefined;

    const run = async (): Promise<T | undefined> => {
      const cached = await (await tenants.find(bound.provider))?.latest(bound.rulesAt).catch(unlessGone);
      const provider = cached ?? (await tenants.findLatest(bound.provider));
      if (provider?.identity !== bound.providerUid) return undefined;
      const rulesOf = internalCall(provider, call);
      const [shown, before] = [object, previous].map((one) => one && withTenantName(one, nameOf(call.cluster)));
      const plugins = pluginsOf(egressOf(rulesOf, egress));
      return judge(plugins, { ...request, object: shown, previous: before, rulesOf });
    };
    return run().catch((error: unknown) => {
      throw error instanceof TenantGone
        ? unavailable(`the provider "${bound.provider}" is being restored or deleted`)
        : error;
    });
  }

  return {
    name: "ProviderRules",
    mutate: (request) =>
      judged(request, async (plugins, shown) => {
        let { object } = shown;
        for (const plugin of plugins) object = (await plugin.mutate?.({ ...shown, object })) ?? object;
        return object && object !== shown.object ? withoutTenantName(object) : undefined;
      }),
    validate: (request) =>
      judged(request, async (plugins, shown) => {
        for (const plugin of plugins) await plugin.validate?.(shown);
      }),
  };
}
