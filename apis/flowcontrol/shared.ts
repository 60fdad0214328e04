import { duplicate, type FieldErrors, invalid, required } from "../../machinery/field-errors.ts";
import type { ObjectMeta } from "../../machinery/generated/meta.v1.ts";
import { deepEqual, type Json } from "../../machinery/json.ts";
import type { PartSubresource } from "../../machinery/resource.ts";
import type { FlowSchemaStatus } from "../generated/flowcontrol.v1.ts";
import { withStatusOnly } from "../shared/status.ts";

export const FLOW_CONTROL_GROUP = "flowcontrol.apiserver.k8s.io";

type Configured<Spec> = { metadata: ObjectMeta; spec: Spec; status: FlowSchemaStatus };
export type View<Spec> = { name: string; uid: string; spec: Spec };

export function configurationViewOf<Spec>({ metadata: { name = "", uid = "" }, spec }: Configured<Spec>): View<Spec> {
  return { name, uid, spec };
}

export function fixedSpec(name: string, spec: Json, fixed: Json | undefined): FieldErrors {
  return deepEqual(spec, fixed) ? [] : [invalid("spec", spec, `spec of '${name}' must equal the fixed value`)];
}

export function statusSubresource<T extends Configured<Json>>(): PartSubresource<T> {
  return {
    resetFields: [["metadata"], ["spec"]],
    prepareUpdate: withStatusOnly,
    *validateUpdate({ status: { conditions = [] } }) {
      const seen = new Set<string>();
      for (const [i, { type = "" }] of conditions.entries()) {
        const field = `status.conditions[${i}].type`;
        if (seen.has(type)) yield duplicate(field, type);
        if (!type) yield required(field);
        seen.add(type);
      }
    },
  };
}
