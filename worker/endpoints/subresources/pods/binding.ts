import { withPodCondition } from "../../../../apis/core/pod/conditions.ts";
import { bindings, pods } from "../../../../apis/core/pods.ts";
import type { Binding, Pod } from "../../../../apis/generated/core.v1.ts";
import { type FieldErrors, oneOf, required } from "../../../../machinery/field-errors.ts";
import { validateAnnotations } from "../../../../machinery/metadata.ts";
import { assertValid, badRequest, conflict } from "../../../../machinery/status.ts";
import type { Admission } from "../../../contracts/admission.ts";
import type { Registry } from "../../../registry/index.ts";
import { admitRequest } from "../../request/admit.ts";
import type { Handler } from "../../request/call.ts";
import { respondSuccess } from "../../response/respond.ts";

function* validateBinding({ metadata, target }: Binding): FieldErrors {
  yield* validateAnnotations(metadata.annotations, "metadata.annotations");
  yield* oneOf(target.kind, ["Node"], "target.kind");
  if (!target.name) yield required("target.name");
}

function obstacleIn({ metadata: { name, deletionTimestamp }, spec }: Pod): string | undefined {
  if (deletionTimestamp) return `pod ${name} is being deleted, cannot be assigned to a host`;
  if (spec.nodeName) return `pod ${name} is already assigned to node "${spec.nodeName}"`;
  return spec.schedulingGates && `pod ${name} has non-empty .spec.schedulingGates`;
}

function bound(pod: Pod, { metadata, target }: Binding, now: number): Pod {
  const { name = "" } = pod.metadata;
  for (const key of ["uid", "resourceVersion"] as const) {
    if (!metadata[key] || metadata[key] === pod.metadata[key]) continue;
    throw conflict(
      pods,
      name,
      `Precondition failed: ${key} in precondition: ${metadata[key]}, in object meta: ${pod.metadata[key]}`,
    );
  }
  const obstacle = obstacleIn(pod);
  if (obstacle) throw conflict({ group: "", plural: "pods/binding" }, name, obstacle);
  return pods.type.conform({
    ...pod,
    metadata: { ...pod.metadata, annotations: { ...pod.metadata.annotations, ...metadata.annotations } },
    spec: { ...pod.spec, nodeName: target.name },
    status: withPodCondition(pod.status, { type: "PodScheduled", status: "True" }, now),
  });
}

/** Assigns a pod to a node, once. Serves both `pods/binding` and `bindings`. */
export const bindPod =
  (registry: Registry, admission: Admission): Handler =>
  async (call, target) => {
    const { object: binding, isDryRun } = await admitRequest(admission, call, target, bindings);
    const { name } = binding.metadata;
    if (!name) throw badRequest("Name parameter required.");
    assertValid(bindings, name, validateBinding(binding));
    await registry.rewrite(call, { resource: pods, namespace: target.namespace, name }, async (current, storage) => {
      const next = bound(current.object, binding, call.now());
      return isDryRun ? [] : [await storage.stage(current, next)];
    });
    return respondSuccess(call, { code: 201 });
  };
