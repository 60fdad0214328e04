import type { KubeObject } from "../../machinery/object.ts";
import type { Shape } from "../../machinery/shape.ts";
import { scaleView } from "./scale.ts";
import type { Target } from "./target.ts";

/** How an endpoint shows an object, and takes a changed one back. All but `scale` show it as it is. */
export interface SubresourceView {
  readonly shape: Shape;
  show(object: KubeObject): KubeObject;
  /** Refuses a GET of an object that lacks what this endpoint shows. A write may supply it. */
  assertReadable?(object: KubeObject): void;
  /** With the owners of the shown fields, for a write to start from. */
  showOwned(object: KubeObject): KubeObject;
  absorb(shown: KubeObject, object: KubeObject): KubeObject;
}

const same = (object: KubeObject): KubeObject => object;

export function viewOf({ resource, subresource }: Target): SubresourceView {
  if (subresource === "scale" && resource.scale) return scaleView(resource, resource.scale);
  return { shape: resource, show: same, showOwned: same, absorb: same };
}
