import { column } from "../../machinery/columns.ts";
import { conditionOf } from "../../machinery/conditions.ts";
import { defineResource } from "../define.ts";
import type { ComponentCondition, ComponentStatus } from "../generated/core.v1.ts";

function health({ conditions }: ComponentStatus): ComponentCondition | undefined {
  return conditionOf(conditions, "Healthy");
}

function describeHealth(component: ComponentStatus): string {
  const condition = health(component);
  if (!condition) return "Unknown";
  return condition.status === "True" ? "Healthy" : "Unhealthy";
}

export const componentStatuses = defineResource<ComponentStatus>({
  group: "",
  kind: "ComponentStatus",
  names: { plural: "componentstatuses", short: ["cs"] },
  scope: "Cluster",
  verbs: ["get", "list"],
  deprecation: "v1 ComponentStatus is deprecated in v1.19+",

  columns: [
    column("Status", describeHealth),
    column("Message", (component) => health(component)?.message ?? ""),
    column("Error", (component) => health(component)?.error ?? ""),
  ],
});
