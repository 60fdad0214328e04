import { amountOf, podTotals, type ResourceList, sumOfLists } from "../../../apis/core/pod/resource-list.ts";
import type { core } from "../../../client/index.ts";

/** Billionths of a unit, by resource. */
export type Amounts = ReadonlyMap<string, bigint>;

export function amountsOf(list: ResourceList = {}): Amounts {
  return new Map(Object.entries(list).map(([name, text]) => [name, amountOf(text)]));
}

export function demandOf(spec: core.PodSpec): Amounts {
  return amountsOf(sumOfLists(podTotals(spec, "requests"), { ...spec.overhead, pods: "1" }));
}

export function minus(room: Amounts, demand: Amounts): Amounts {
  return new Map([...room].map(([name, amount]) => [name, amount - (demand.get(name) ?? 0n)]));
}

export function plus(room: Amounts, demand: Amounts): Amounts {
  return new Map([...room].map(([name, amount]) => [name, amount + (demand.get(name) ?? 0n)]));
}

export function roomObjection(demand: Amounts, room: Amounts): string | undefined {
  const [lacking] = [...demand].find(([name, amount]) => amount > 0n && amount > (room.get(name) ?? 0n)) ?? [];
  return lacking === "pods" ? "Too many pods" : lacking && `Insufficient ${lacking}`;
}
