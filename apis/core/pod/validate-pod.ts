import { disallowed, type FieldErrors, invalid } from "../../../machinery/field-errors.ts";
import type { Pod } from "../../generated/core.v1.ts";
import { validatePodAnnotations, validateProfilesAgree } from "./annotations.ts";
import { containersOf } from "./containers.ts";
import { validatePodSpec } from "./validate-spec.ts";

function* validateNew({ metadata, spec }: Pod): FieldErrors {
  if (spec.ephemeralContainers) {
    yield disallowed(
      "spec.ephemeralContainers",
      "cannot be set on create; use the ephemeralcontainers updates instead",
    );
  }
  if (spec.nodeName && spec.schedulingGates)
    yield disallowed("spec.nodeName", "cannot be set until all schedulingGates have been cleared");
  yield* validateProfilesAgree(metadata.annotations, spec, "spec");
}

export function* validatePod(pod: Pod, previous: Pod | undefined): FieldErrors {
  const { metadata, spec } = pod;
  yield* validatePodAnnotations(metadata.annotations, spec, "metadata.annotations");
  yield* validatePodSpec(spec, metadata.name, "spec");
  if (!previous) yield* validateNew(pod);

  for (const [{ image = "" }, at] of containersOf(spec)) {
    if (image !== image.trim()) yield invalid(`${at}.image`, image, "must not have leading or trailing whitespace");
  }
  for (const [i, { projected }] of spec.serviceAccountName ? [] : (spec.volumes ?? []).entries()) {
    for (const [j, { serviceAccountToken }] of (projected?.sources ?? []).entries()) {
      if (!serviceAccountToken) continue;
      yield disallowed(
        `spec.volumes[${i}].projected.sources[${j}].serviceAccountToken`,
        "must not be specified when serviceAccountName is not set",
      );
    }
  }
}
