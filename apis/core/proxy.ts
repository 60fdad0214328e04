import type { ActionSubresource } from "../../machinery/resource.ts";

export function proxyAction(kind: string): ActionSubresource {
  return { apiVersion: "v1", kind, verbs: ["create", "delete", "get", "patch", "update"] };
}
