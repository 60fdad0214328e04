import type { Scale } from "../../apis/generated/autoscaling.v1.ts";
import { builtinType } from "../../apis/types.ts";
import { age, column } from "../../machinery/columns.ts";
import { nonNegative } from "../../machinery/field-errors.ts";
import { isObject, type Json, own, valueAt } from "../../machinery/json.ts";
import { validateMetadata } from "../../machinery/metadata.ts";
import { dnsSubdomain } from "../../machinery/names.ts";
import { type KubeObject, withMetadata } from "../../machinery/object.ts";
import { ownersAsScale, ownersFromScale } from "../../machinery/ownership/index.ts";
import type { Resource, ScaleSubresource } from "../../machinery/resource.ts";
import type { Shape } from "../../machinery/shape.ts";
import { assertValid } from "../../machinery/status.ts";
import type { SubresourceView } from "./target.ts";

const scaleShape: Shape<Scale> = {
  apiVersion: "autoscaling/v1",
  kind: "Scale",
  type: builtinType("autoscaling/v1", "Scale"),
  columns: [
    column("Desired", ({ spec }) => spec.replicas ?? 0, { type: "integer" }),
    column("Available", ({ status }) => status.replicas, { type: "integer" }),
    age,
  ],
};

function withValueAt(parent: Json | undefined, [key, ...rest]: readonly string[], value: Json): Json {
  if (key === undefined) return value;
  const fields = isObject(parent) ? parent : {};
  return { ...fields, [key]: withValueAt(own(fields, key), rest, value) };
}

/** An object as its `scale` subresource shows it. */
export function scaleView(resource: Resource, scale: ScaleSubresource<KubeObject>): SubresourceView {
  const show = (object: KubeObject): Scale => {
    const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
    return scaleShape.type.conform({
      kind: scaleShape.kind,
      apiVersion: scaleShape.apiVersion,
      metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
      spec: { replicas: valueAt(object, scale.specReplicas) },
      status: { replicas: valueAt(object, scale.statusReplicas), selector: scale.selector(object) },
    });
  };
  return {
    shape: scaleShape,
    show,
    assertReadable: scale.assertReadable,
    showOwned: (object) =>
      withMetadata(show(object), { managedFields: ownersAsScale(object.metadata.managedFields, scale.specReplicas) }),
    absorb(shown, object) {
      const { metadata, spec } = shown as Scale;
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
