import { type KubeObject, splitApiVersion, timestamp } from "../../machinery/object.ts";
import type { Writer } from "../../machinery/ownership/index.ts";
import type { Resource } from "../../machinery/resource.ts";
import { emptyObject, type Shape } from "../../machinery/shape.ts";
import type { Call } from "../contracts/call.ts";
import type { Catalog } from "../contracts/catalog.ts";
import type { Target } from "./target.ts";

function resetFieldsOf(resource: Resource, subresource: string): Writer["resetFields"] {
  if (!subresource) return resource.resetFields ?? (resource.subresources?.status ? [["status"]] : []);
  return resource.subresources?.[subresource]?.resetFields ?? (subresource === "status" ? [["spec"]] : []);
}

export function fieldWriter(
  catalog: Catalog,
  call: Call,
  { resource, subresource }: Target,
  shape: Shape,
  manager: string,
): Writer {
  return {
    manager,
    apiVersion: shape.apiVersion,
    subresource: subresource || undefined,
    time: timestamp(call.now()),
    schema: shape.type.schema,
    resetFields: resetFieldsOf(resource, subresource),
    empty: () => emptyObject(shape),
    async inVersion(object: KubeObject, apiVersion: string) {
      if (resource.conversion?.inVersion) return resource.conversion.inVersion(object, apiVersion);
      const { group, version } = splitApiVersion(apiVersion);
      const other = await catalog.find(call, { group, version, plural: resource.plural });
      if (!other || !resource.conversion) return undefined;
      const [converted] = await resource.conversion.convert([object], apiVersion);
      return converted && { object: converted, schema: other.type.schema };
    },
  };
}
