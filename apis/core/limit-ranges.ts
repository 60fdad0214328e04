import { createdAt } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors, invalid, required } from "../../machinery/field-errors.ts";
import { own } from "../../machinery/json.ts";
import { qualifiedName } from "../../machinery/names.ts";
import { compareQuantities, NANOS_PER_UNIT } from "../../machinery/quantity.ts";
import { defineResource } from "../define.ts";
import type { LimitRange, LimitRangeItem } from "../generated/core.v1.ts";
import { all, distinct, each, text } from "../shared/combinators.ts";
import { amountOf, roundedToMilli } from "./pod/resource-list.ts";
import { containerResourceName, mayOvercommit } from "./pod/resources.ts";
import { eachName, resourceName } from "./resource-names.ts";

const LISTS = ["max", "min", "default", "defaultRequest", "maxLimitRequestRatio"] as const;

/** Pairs of which the first may not exceed the second, and which of them is blamed. */
const ORDER = [
  ["min", "max", "min"],
  ["min", "defaultRequest", "defaultRequest"],
  ["defaultRequest", "max", "defaultRequest"],
  ["defaultRequest", "default", "defaultRequest"],
  ["min", "default", "default"],
  ["default", "max", "default"],
] as const;

function withItemDefaults(given: LimitRangeItem): LimitRangeItem {
  const item = { ...given };
  if (item.type === "Container") {
    item.default = { ...item.max, ...item.default };
    item.defaultRequest = { ...item.min, ...item.default, ...item.defaultRequest };
  }
  for (const list of LISTS) item[list] = roundedToMilli(item[list]);
  return item;
}

const limitType = text((type) => {
  const faults = qualifiedName(type);
  const isKnown = type.includes("/") || ["Pod", "Container", "PersistentVolumeClaim"].includes(type);
  return faults.length || isKnown ? faults : ["must be a standard limit type or fully qualified"];
});

function* validateBounds(item: LimitRangeItem, name: string, field: string): FieldErrors {
  for (const [lower, upper, blamed] of ORDER) {
    const [low, high] = [own(item[lower], name), own(item[upper], name)];
    if (low && high && compareQuantities(low, high) > 0)
      yield invalid(
        `${field}.${blamed}[${name}]`,
        own(item[blamed], name),
        `${lower} value ${low} is greater than ${upper} value ${high}`,
      );
  }
  const [max, min, limit, request, ratio] = LISTS.map((list) => own(item[list], name));
  if (limit && request && !mayOvercommit(name) && compareQuantities(limit, request) !== 0)
    yield invalid(
      `${field}.defaultRequest[${name}]`,
      request,
      `default value ${limit} must equal to defaultRequest value ${request} in ${name}`,
    );
  if (!ratio) return;
  const at = `${field}.maxLimitRequestRatio[${name}]`;
  if (amountOf(ratio) < NANOS_PER_UNIT) yield invalid(at, ratio, `ratio ${ratio} is less than 1`);
  if (min && max && Number(amountOf(ratio)) / 1e9 > Number(amountOf(max)) / Number(amountOf(min)))
    yield invalid(at, ratio, `ratio ${ratio} is greater than max/min = ${max}/${min}`);
}

function* validateItem(given: LimitRangeItem, field: string): FieldErrors {
  const { type } = given;
  yield* limitType(type, `${field}.type`);
  const item = { ...given };
  for (const list of type === "Pod" ? (["default", "defaultRequest"] as const) : []) {
    if (item[list]) yield disallowed(`${field}.${list}`, "may not be specified when `type` is 'Pod'");
    item[list] = undefined;
  }
  if (type === "PersistentVolumeClaim" && !item.min?.storage && !item.max?.storage)
    yield required(`${field}.limits`, "either minimum or maximum storage value is required, but neither was provided");
  const names = eachName(type === "Pod" || type === "Container" ? containerResourceName : text(resourceName));
  for (const list of LISTS) yield* names(item[list] ?? {}, `${field}.${list}`);
  for (const name of new Set(LISTS.flatMap((list) => Object.keys(item[list] ?? {}))))
    yield* validateBounds(item, name, field);
}

const limits = all<LimitRangeItem[]>(
  each(validateItem),
  distinct(({ type }) => type, ".type"),
);

export const limitRanges = defineResource<LimitRange>({
  group: "",
  kind: "LimitRange",
  names: { plural: "limitranges", short: ["limits"] },
  scope: "Namespaced",
  createsOnUpdate: true,

  defaults: (range) => ({
    ...range,
    spec: { limits: range.spec.limits?.map(withItemDefaults) ?? null },
  }),
  validate: ({ spec }) => limits(spec.limits ?? [], "spec.limits"),

  configurationView: ({ spec }) => spec.limits ?? [],
  columns: [createdAt],
});
