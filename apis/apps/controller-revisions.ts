import { age, column } from "../../machinery/columns.ts";
import { immutable, nonNegative, required } from "../../machinery/field-errors.ts";
import { isObject } from "../../machinery/json.ts";
import { qualified, splitApiVersion } from "../../machinery/object.ts";
import { defineResource } from "../define.ts";
import type { ControllerRevision } from "../generated/apps.v1.ts";
import { NONE } from "../shared/columns.ts";

function showController({ metadata }: ControllerRevision): string {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  return owner ? `${qualified(owner.kind.toLowerCase(), splitApiVersion(owner.apiVersion).group)}/${owner.name}` : NONE;
}

export const controllerRevisions = defineResource<ControllerRevision>({
  group: "apps",
  kind: "ControllerRevision",
  names: { plural: "controllerrevisions" },
  scope: "Namespaced",

  *validate({ data, revision }, previous) {
    yield* nonNegative(revision, "revision");
    if (previous) return;
    if (data == null) yield required("data", "data is mandatory");
    else if (!isObject(data)) yield required("data", "data must be a valid JSON object");
  },
  validateUpdate: (next, previous) => immutable(next.data, previous.data, "data"),

  columns: [column("Controller", showController), column("Revision", ({ revision }) => revision), age],
});
