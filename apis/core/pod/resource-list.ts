import { own, put } from "../../../machinery/json.ts";
import { qualifiedName } from "../../../machinery/names.ts";
import {
  addQuantities,
  compareQuantities,
  NANOS_PER_UNIT,
  parseQuantity,
  printQuantity,
  type Quantity,
} from "../../../machinery/quantity.ts";
import type { Container, PodSpec } from "../../generated/core.v1.ts";
import { isSidecar } from "./containers.ts";

/** Quantities by resource name, such as a container's requests. */
export type ResourceList = { [name: string]: string };

const NANOS_PER_MILLI = 1_000_000n;

function quantityOf(text: string): Quantity {
  return parseQuantity(text) ?? { nanos: 0n, format: "DecimalSI" };
}

/** In billionths. */
export function amountOf(text: string): bigint {
  return quantityOf(text).nanos;
}

function roundUp(text: string): string {
  const { nanos, format } = quantityOf(text);
  const rest = nanos % NANOS_PER_MILLI;
  return rest
    ? printQuantity({ nanos: nanos - rest + (rest > 0n ? NANOS_PER_MILLI : -NANOS_PER_MILLI), format })
    : text;
}

export function roundedToMilli(list: ResourceList | undefined): ResourceList | undefined {
  return list && Object.fromEntries(Object.entries(list).map(([name, text]) => [name, roundUp(text)]));
}

export function isNative(name: string): boolean {
  return !name.includes("/") || name.includes("kubernetes.io/");
}

export function isExtended(name: string): boolean {
  return !isNative(name) && !name.startsWith("requests.") && !qualifiedName(`requests.${name}`).length;
}

export function isHugePages(name: string): boolean {
  return name.startsWith("hugepages-");
}

/** Whether a pod as a whole, and not only a container, may ask for it. */
export function isPodLevel(name: string): boolean {
  return name === "cpu" || name === "memory" || isHugePages(name);
}

/** The most that a pod's containers ask for at one time: sidecars run beside all that start after them. */
export function containerTotals(spec: PodSpec, side: "requests" | "limits"): ResourceList {
  const running = new Map<string, string>();
  const peak: ResourceList = {};
  const start = (container: Container, keepsRunning: boolean): void => {
    for (const [name, text] of Object.entries(container.resources[side] ?? {})) {
      const total = printQuantity(addQuantities(quantityOf(running.get(name) ?? "0"), quantityOf(text)));
      if (keepsRunning) running.set(name, total);
      if (!Object.hasOwn(peak, name) || compareQuantities(total, peak[name] ?? "0") > 0) put(peak, name, total);
    }
  };
  for (const container of spec.initContainers ?? []) start(container, isSidecar(container));
  for (const container of spec.containers ?? []) start(container, true);
  return peak;
}

/** What a pod asks for as a whole: its own figures where it has them, and else its containers'. */
export function podTotals(spec: PodSpec, side: "requests" | "limits"): ResourceList {
  const stated = Object.entries(spec.resources?.[side] ?? {}).filter(([name]) => isPodLevel(name));
  return { ...containerTotals(spec, side), ...Object.fromEntries(stated) };
}

/** `a` and `b` added up, name by name. */
export function sumOfLists(a: ResourceList, b: ResourceList): ResourceList {
  const sums = Object.entries(b).map(([name, text]) => [
    name,
    printQuantity(addQuantities(quantityOf(own(a, name) ?? "0"), quantityOf(text))),
  ]);
  return { ...a, ...Object.fromEntries(sums) };
}

export function* fractionalByteWarnings(list: ResourceList | undefined, name: string, field: string): Iterable<string> {
  const bytes = list?.[name];
  if (bytes && amountOf(bytes) % NANOS_PER_UNIT)
    yield `${field}[${name}]: fractional byte value "${bytes}" is invalid, must be an integer`;
}
