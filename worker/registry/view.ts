import type { KubeObject } from "../../machinery/object.ts";
import { scaleView } from "./scale.ts";
import type { SubresourceView, Target } from "./target.ts";

const same = (object: KubeObject): KubeObject => object;

export function viewOf({ resource, subresource }: Target): SubresourceView {
  if (subresource === "scale" && resource.scale) return scaleView(resource, resource.scale);
  return { shape: resource, show: same, showOwned: same, absorb: same };
}
