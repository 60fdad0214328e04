import { withPodCondition } from "../../../../apis/core/pod/conditions.ts";
import { pods } from "../../../../apis/core/pods.ts";
import type { Pod } from "../../../../apis/generated/core.v1.ts";
import type { Eviction } from "../../../../apis/generated/policy.v1.ts";
import { builtinType } from "../../../../apis/types.ts";
import { deepEqual } from "../../../../machinery/json.ts";
import type { Shape } from "../../../../machinery/shape.ts";
import { ignoreNotFound } from "../../../../machinery/status.ts";
import type { Admission } from "../../../contracts/admission.ts";
import type { Call } from "../../../contracts/call.ts";
import { planDeletion } from "../../../registry/deletion.ts";
import type { Registry } from "../../../registry/index.ts";
import { admitRequest } from "../../request/admit.ts";
import type { Handler } from "../../request/call.ts";
import { assertValidOptions, validateDeleteOptions } from "../../request/options.ts";
import { respondSuccess } from "../../response/respond.ts";
import { chargeBudget } from "./budgets.ts";

const shape: Shape<Eviction> = {
  apiVersion: "policy/v1",
  formerApiVersion: "policy/v1beta1",
  kind: "Eviction",
  type: builtinType("policy/v1", "Eviction"),
};

const DISRUPTED = {
  type: "DisruptionTarget",
  status: "True",
  reason: "EvictionByEvictionAPI",
  message: "Eviction API: evicting",
};

/** Watchers see a pod marked and then removed, even if it has no grace. Whoever removes it first has done the job. */
async function remove(
  registry: Registry,
  call: Call,
  { metadata: { namespace = "", name = "", uid } }: Pod,
): Promise<void> {
  await registry
    .rewrite(call, { resource: pods, namespace, name }, async (current, storage) =>
      current.object.metadata.uid === uid ? [await storage.stage(current, undefined)] : [],
    )
    .catch(ignoreNotFound);
}

/** The budget is charged in the commit that marks the pod, so that neither happens without the other. */
export const evictPod =
  (registry: Registry, admission: Admission): Handler =>
  async (call, target) => {
    const { namespace, name } = target;
    const { object, isDryRun } = await admitRequest(admission, call, target, shape);
    const options = object.deleteOptions ?? {};
    assertValidOptions("DeleteOptions", validateDeleteOptions(options));

    let expired: Pod | undefined;
    await registry.rewrite(call, { resource: pods, namespace, name }, async (current, storage) => {
      const now = call.now();
      const charge = await chargeBudget(call, current.object, now);
      const disrupted = { ...current.object, status: withPodCondition(current.object.status, DISRUPTED, now) };
      const { marked = disrupted, isRemoved } = planDeletion(pods, disrupted, options, { now, user: call.user });
      if (isDryRun || options.dryRun) return [];
      const next = pods.type.conform(marked);
      expired = isRemoved ? next : undefined;
      return deepEqual(next, current.object) ? [] : [...charge, await storage.stage(current, next)];
    });
    if (expired) await remove(registry, call, expired);
    return respondSuccess(call, { code: 201 });
  };
