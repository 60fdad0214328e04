import { disallowed, type FieldErrors, invalid } from "../../../machinery/field-errors.ts";
import { deepEqual, type Json, own } from "../../../machinery/json.ts";
import type { PartSubresource } from "../../../machinery/resource.ts";
import type { Container, Pod } from "../../generated/core.v1.ts";
import { isMirror } from "./annotations.ts";
import { isSidecar } from "./containers.ts";
import { withSpecPart } from "./ephemeral-containers.ts";
import { hasPodLevelResources, qosClassOf } from "./qos.ts";
import { validatePod } from "./validate-pod.ts";

const LISTS = ["containers", "initContainers"] as const;
const SIDES = ["requests", "limits"] as const;
type Containers = Container[] | null | undefined;

function resized(next: Containers, previous: Containers): Container[] | undefined {
  if (next?.length !== previous?.length) return next ?? undefined;
  return next?.map((container, i) => {
    const { name, resources, resizePolicy } = container;
    return previous?.[i]?.name === name ? { ...previous[i], resources, resizePolicy } : container;
  });
}

/** A kubelet that can resize reports the resources of the containers that it runs. */
function isOnResizingNode({ status }: Pod): boolean {
  const running = status.containerStatuses?.find(({ state }) => state.running);
  return !running || running.resources !== undefined;
}

function fixedResources({ resources }: Container): Json {
  const others = SIDES.map((side) => ({ ...resources[side], cpu: undefined, memory: undefined }));
  return [...others, resources.claims ?? null];
}

function* validateContainerResize(
  next: Container,
  previous: Container,
  isResizable: boolean,
  field: string,
): FieldErrors {
  if (!isResizable) {
    if (deepEqual(next.resources, previous.resources) && deepEqual(next.resizePolicy, previous.resizePolicy)) return;
    return yield disallowed("spec", "resources for non-sidecar init containers are immutable");
  }
  for (const side of SIDES) {
    if (Object.keys(previous.resources[side] ?? {}).some((name) => own(next.resources[side], name) === undefined)) {
      yield disallowed(`${field}.resources.${side}`, `resource ${side} cannot be removed`);
    }
  }
  if (
    !deepEqual(next.resizePolicy, previous.resizePolicy) ||
    !deepEqual(fixedResources(next), fixedResources(previous))
  ) {
    yield disallowed("spec", "only cpu and memory resources are mutable");
  }
}

function* validateSameContainers(next: Pod, previous: Pod): FieldErrors {
  for (const list of LISTS) {
    const [containers, before] = [next.spec[list] ?? [], previous.spec[list] ?? []];
    if (containers.length !== before.length) {
      yield disallowed(`spec.${list}`, "containers may not be added or removed on resize");
      continue;
    }
    for (const [i, { name }] of containers.entries())
      if (name !== before[i]?.name)
        yield disallowed(`spec.${list}[${i}].name`, "containers may not be renamed or reordered on resize");
  }
}

function* validateResize(next: Pod, previous: Pod): FieldErrors {
  if (hasPodLevelResources(previous.spec))
    return yield disallowed("", "pods with pod-level resources cannot be resized");
  if (isMirror(previous)) return yield disallowed("", "static pods cannot be resized");
  if (previous.spec.os?.name === "windows") return yield disallowed("", "windows pods cannot be resized");
  yield* validatePod(next, previous);
  if (qosClassOf(next.spec) !== previous.status.qosClass) {
    yield invalid("spec", previous.status.qosClass, "Pod QOS Class may not change as a result of resizing");
  }
  if (!isOnResizingNode(previous)) yield disallowed("spec", "Pod running on node without support for resize");
  const mismatches = [...validateSameContainers(next, previous)];
  if (mismatches.length) return yield* mismatches;
  for (const list of LISTS) {
    for (const [i, old] of (previous.spec[list] ?? []).entries()) {
      yield* validateContainerResize(
        next.spec[list]?.[i] ?? old,
        old,
        list === "containers" || isSidecar(old),
        `spec.${list}[${i}]`,
      );
    }
  }
}

export const resize: PartSubresource<Pod> = {
  resetFields: [["status"]],
  prepareUpdate: (next, previous) =>
    withSpecPart(previous, next, {
      containers: resized(next.spec.containers, previous.spec.containers) ?? null,
      initContainers: resized(next.spec.initContainers, previous.spec.initContainers),
    }),
  validateUpdate: validateResize,
};
