import { type KubeObject, withMetadata } from "../../machinery/object.ts";
import { validateManagedFields } from "../../machinery/ownership/index.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../contracts/admission.ts";
import type { Egress } from "../egress/egress.ts";
import { mutatingPoliciesFor, PolicyMutation } from "./policies/mutating.ts";
import { mutatingHooksFor, WebhookMutation } from "./webhooks/mutating.ts";

function withSoundOwners(object: KubeObject, { call, object: sent }: AdmissionRequest): KubeObject {
  const [fault] = validateManagedFields(object.metadata.managedFields ?? [], "metadata.managedFields");
  if (!fault) return object;
  call.warn(
    `.metadata.managedFields was reset, as a mutating webhook or policy left it in an invalid state: ${fault.message}`,
  );
  return withMetadata(object, { managedFields: sent?.metadata.managedFields });
}

/**
 * Runs the tenant's mutating policies, and then its mutating webhooks. If they change the object, `reinvoke` runs the
 * plugins before them once more, and then those policies and webhooks run again that ask for it.
 */
export function configuredMutation(
  egress: Egress,
  reinvoke: (request: AdmissionRequest) => Promise<KubeObject | undefined>,
): AdmissionPlugin {
  async function run(request: AdmissionRequest): Promise<KubeObject | undefined> {
    const policies = new PolicyMutation(mutatingPoliciesFor(request), request);
    const webhooks = new WebhookMutation(egress, request);
    const runRound = async (round: number): Promise<void> => {
      webhooks.adopt(await policies.runRound(webhooks.request, round));
      await webhooks.runRound(mutatingHooksFor(request), round);
    };
    await runRound(0);
    if (webhooks.request === request) return undefined;
    webhooks.adopt(await reinvoke(webhooks.request));
    await runRound(1);
    const { object } = webhooks.request;
    return object && withSoundOwners(object, request);
  }

  return {
    name: "MutatingAdmission",
    mutate: (request) =>
      mutatingHooksFor(request).length || mutatingPoliciesFor(request).length ? run(request) : undefined,
  };
}
