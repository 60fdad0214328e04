import { disallowed } from "../../../machinery/field-errors.ts";
import { deepEqual } from "../../../machinery/json.ts";
import type { PartSubresource } from "../../../machinery/resource.ts";
import type { Pod, PodSpec } from "../../generated/core.v1.ts";
import { isMirror } from "./annotations.ts";
import { withoutGatedFields } from "./gated-fields.ts";
import { validatePod } from "./validate-pod.ts";

/** The pod as it was, but for a part of its spec and the record of who wrote that. */
export function withSpecPart(previous: Pod, { metadata }: Pod, part: Partial<PodSpec>): Pod {
  const { uid, resourceVersion, managedFields } = metadata;
  return {
    ...previous,
    metadata: { ...previous.metadata, uid, resourceVersion, managedFields },
    spec: withoutGatedFields({ ...previous.spec, ...part }),
  };
}

export const ephemeralContainers: PartSubresource<Pod> = {
  resetFields: [["status"]],
  prepareUpdate: (next, previous) =>
    withSpecPart(previous, next, { ephemeralContainers: next.spec.ephemeralContainers }),
  *validateUpdate(next, previous) {
    if (isMirror(previous)) return yield disallowed("", "static pods do not support ephemeral containers");
    yield* validatePod(next, previous);
    const byName = new Map(next.spec.ephemeralContainers?.map((container) => [container.name, container]));
    for (const container of previous.spec.ephemeralContainers ?? []) {
      const kept = byName.get(container.name);
      if (deepEqual(kept, container)) continue;
      yield disallowed(
        "spec.ephemeralContainers",
        `existing ephemeral containers "${container.name}" may not be ${kept ? "changed" : "removed"}`,
      );
    }
  },
};
