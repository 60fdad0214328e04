import { keysOf } from "../../apis/apiextensions/versions.ts";
import type { CustomResourceSubresourceScale as ScalePaths } from "../../apis/generated/apiextensions.v1.ts";
import { type FieldErrors, invalid } from "../../machinery/field-errors.ts";
import { valueAt } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { ScaleSubresource } from "../../machinery/resource.ts";
import { internalError } from "../../machinery/status.ts";

const MAX_REPLICAS = 2 ** 31 - 1;

export function scaleOf(paths: ScalePaths): ScaleSubresource<KubeObject> {
  const selectorKeys = paths.labelSelectorPath && keysOf(paths.labelSelectorPath);
  return {
    specReplicas: keysOf(paths.specReplicasPath),
    statusReplicas: keysOf(paths.statusReplicasPath),
    assertReadable(object) {
      if (valueAt(object, keysOf(paths.specReplicasPath)) === undefined)
        throw internalError(`the spec replicas field "${paths.specReplicasPath}" does not exist`);
    },
    selector(object) {
      const selector = selectorKeys && valueAt(object, selectorKeys);
      return typeof selector === "string" ? selector : undefined;
    },
  };
}

function* validateReplicas(object: KubeObject, path: string): FieldErrors {
  const replicas = valueAt(object, keysOf(path));
  if (replicas === undefined) return;
  if (typeof replicas !== "bigint" && !Number.isInteger(replicas))
    yield invalid(path, replicas, "should be an integer");
  else if (Number(replicas) < 0) yield invalid(path, replicas, "should be a non-negative integer");
  else if (Number(replicas) > MAX_REPLICAS)
    yield invalid(path, replicas, `should be less than or equal to ${MAX_REPLICAS}`);
}

export function* validateScaleStatus(object: KubeObject, paths: ScalePaths | undefined): FieldErrors {
  if (!paths) return;
  yield* validateReplicas(object, paths.statusReplicasPath);
  const { labelSelectorPath } = paths;
  if (!labelSelectorPath) return;
  const selector = valueAt(object, keysOf(labelSelectorPath));
  if (selector !== undefined && typeof selector !== "string")
    yield invalid(labelSelectorPath, selector, "should be a string");
}

/** Whatever the schema allows there, the values that a Scale shows must fit it. */
export function* validateScale(object: KubeObject, paths: ScalePaths | undefined): FieldErrors {
  if (paths) yield* validateReplicas(object, paths.specReplicasPath);
  yield* validateScaleStatus(object, paths);
}
