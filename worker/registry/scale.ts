import type { Scale } from "../../apis/generated/autoscaling.v1.ts";
import { builtinType } from "../../apis/types.ts";
import { age, column, nameColumn } from "../../machinery/columns.ts";
import { nonNegative } from "../../machinery/field-errors.ts";
import { isObject, type Json, own, valueAt } from "../../machinery/json.ts";
import { validateMetadata } from "../../machinery/metadata.ts";
import { dnsSubdomain } from "../../machinery/names.ts";
import { type KubeObject, withMetadata } from "../../machinery/object.ts";
import { ownersAsScale, ownersFromScale } from "../../machinery/ownership/index.ts";
import type { Resource, ScaleSubresource } from "../../machinery/resource.ts";
import type { Shape } from "../../machinery/shape.ts";
import { assertValid, badRequest } from "../../machinery/status.ts";
import type { SubresourceView } from "./target.ts";

const counts = [
  column<Scale>("Desired", ({ spec }) => spec.replicas ?? 0, { type: "integer" }),
  column<Scale>("Available", ({ status }) => status.replicas, { type: "integer" }),
];

const scaleShape: Shape<Scale> = {
  apiVersion: "autoscaling/v1",
  kind: "Scale",
  type: builtinType("autoscaling/v1", "Scale"),
  columns: [{ ...nameColumn, format: "" }, ...counts, age],
};
const customScaleShape: Shape<Scale> = { ...scaleShape, columns: [...counts, { ...age, type: "date" }] };

/** What a write starts from if a custom object has no replicas. A Scale cannot tell none from 0. */
const NO_REPLICAS = -(2 ** 31);

function withValueAt(parent: Json | undefined, [key, ...rest]: readonly string[], value: Json): Json {
  if (key === undefined) return value;
  const fields = isObject(parent) ? parent : {};
  return { ...fields, [key]: withValueAt(own(fields, key), rest, value) };
}

/** An object as its `scale` subresource shows it. */
export function scaleView(resource: Resource, scale: ScaleSubresource<KubeObject>): SubresourceView {
  const show = (object: KubeObject, unset?: number): Scale => {
    const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
    return scaleShape.type.conform({
      kind: scaleShape.kind,
      apiVersion: scaleShape.apiVersion,
      metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
      spec: { replicas: valueAt(object, scale.specReplicas) ?? unset },
      status: { replicas: valueAt(object, scale.statusReplicas), selector: scale.selector(object) },
    });
  };
  return {
    shape: resource.definedBy ? customScaleShape : scaleShape,
    show: (object) => show(object),
    assertReadable: scale.assertReadable,
    showOwned: (object) =>
      withMetadata(show(object, resource.definedBy && NO_REPLICAS), {
        managedFields: ownersAsScale(object.metadata.managedFields, scale.specReplicas),
      }),
    absorb(shown, object) {
      const { metadata, spec } = shown as Scale;
      // A custom object's own validation judges what is written to it.
      if (resource.definedBy && spec.replicas === NO_REPLICAS)
        throw badRequest(`the spec replicas field ".${scale.specReplicas.join(".")}" cannot be empty`);
      if (!resource.definedBy)
        assertValid({ group: "autoscaling", kind: "Scale" }, metadata.name ?? "", [
          ...validateMetadata(metadata, resource.isNamespaced, dnsSubdomain),
          ...nonNegative(spec.replicas, "spec.replicas"),
        ]);
      const managedFields = ownersFromScale(
        object.metadata.managedFields,
        metadata.managedFields,
        scale.specReplicas,
        resource.apiVersion,
      );
      return withMetadata(withValueAt(object, scale.specReplicas, spec.replicas ?? 0) as KubeObject, { managedFields });
    },
  };
}
