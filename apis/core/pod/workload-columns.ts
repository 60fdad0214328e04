import { type Column, column } from "../../../machinery/columns.ts";
import type { PodTemplateSpec } from "../../generated/core.v1.ts";
import { showSelector, WIDE } from "../../shared/columns.ts";
import type { SelectingSpec } from "./workload.ts";

export function containerColumns<T>(
  templateOf: (object: T) => PodTemplateSpec | undefined,
  options = WIDE,
): Column<T>[] {
  const list = (object: T, key: "name" | "image"): string =>
    (templateOf(object)?.spec.containers ?? []).map((container) => container[key]).join(",");
  return [
    column("Containers", (object) => list(object, "name"), options),
    column("Images", (object) => list(object, "image"), options),
  ];
}

export function templateColumns<T>(specOf: (object: T) => Partial<SelectingSpec>): Column<T>[] {
  return [
    ...containerColumns<T>((object) => specOf(object).template),
    column("Selector", (object) => showSelector(specOf(object).selector), WIDE),
  ];
}
