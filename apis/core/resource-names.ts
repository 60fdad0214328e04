import { type FieldErrors, invalid, type TextRule } from "../../machinery/field-errors.ts";
import { qualifiedName } from "../../machinery/names.ts";
import { NANOS_PER_UNIT } from "../../machinery/quantity.ts";
import type { Rule } from "../shared/combinators.ts";
import { amountOf, isExtended, isHugePages, type ResourceList } from "./pod/resource-list.ts";

const COUNTED = [
  "pods",
  "resourcequotas",
  "services",
  "replicationcontrollers",
  "secrets",
  "configmaps",
  "persistentvolumeclaims",
  "services.nodeports",
  "services.loadbalancers",
];
const MEASURED = /^(?:(?:requests\.|limits\.)?(?:cpu|memory|ephemeral-storage)|requests\.storage)$/;

/** Whether a quota can limit it by this name, without a prefix. */
export function isStandardQuota(name: string): boolean {
  return COUNTED.includes(name) || MEASURED.test(name) || isHugePages(name.replace(/^requests\./, ""));
}

export const resourceName: TextRule = (name) => {
  const faults = qualifiedName(name);
  const isKnown = name.includes("/") || name === "storage" || isStandardQuota(name);
  return faults.length || isKnown ? faults : ["must be a standard resource type or fully qualified"];
};

export function* validateAmount(name: string, quantity: string, field: string): FieldErrors {
  const amount = amountOf(quantity);
  if (amount < 0n) yield invalid(field, quantity, "must be greater than or equal to 0");
  if (amount % NANOS_PER_UNIT && (COUNTED.includes(name) || isExtended(name)))
    yield invalid(field, quantity, "must be an integer");
}

export function eachName(rule: Rule<string>): Rule<ResourceList> {
  return (list, field) => Object.keys(list).flatMap((name) => [...rule(name, `${field}[${name}]`)]);
}
