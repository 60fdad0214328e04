import {
  disallowed,
  duplicate,
  type FieldErrors,
  invalid,
  matches,
  notSupported,
  required,
  valueNotFound,
} from "../../../machinery/field-errors.ts";
import { own } from "../../../machinery/json.ts";
import { dnsLabel, qualifiedName } from "../../../machinery/names.ts";
import { compareQuantities, NANOS_PER_UNIT } from "../../../machinery/quantity.ts";
import type { PodSpec, ResourceClaim, ResourceRequirements } from "../../generated/core.v1.ts";
import { type Rule, text } from "../../shared/combinators.ts";
import { resourceName, validateAmount } from "../resource-names.ts";
import {
  amountOf,
  containerTotals,
  isExtended,
  isHugePages,
  isNative,
  isPodLevel,
  type ResourceList,
} from "./resource-list.ts";

/** Whether a request for it may be less than the limit. */
export function mayOvercommit(name: string): boolean {
  return isNative(name) && !isHugePages(name);
}

export const containerResourceName: Rule<string> = text((name) => {
  if (isPodLevel(name) || name === "ephemeral-storage") return qualifiedName(name);
  if (!name.includes("/")) return [...qualifiedName(name), "must be a standard resource for containers"];
  return isNative(name) || isExtended(name) ? qualifiedName(name) : ["doesn't follow extended resource name standard"];
});

function podResourceName(name: string, field: string): FieldErrors {
  const faults = matches(name, resourceName, field);
  return faults.length || isPodLevel(name) ? faults : [notSupported(field, name, ["cpu", "hugepages-", "memory"])];
}

function* validateList(list: ResourceList, nameRule: Rule<string>, field: string): FieldErrors {
  for (const [name, quantity] of Object.entries(list)) {
    const at = `${field}[${name}]`;

    yield* nameRule(name, at);
    yield* validateAmount(name, quantity, at);
    if (!isHugePages(name)) continue;
    const page = amountOf(name.slice("hugepages-".length));
    if (page <= 0n || page % NANOS_PER_UNIT || amountOf(quantity) % page)
      yield invalid(at, quantity, `${quantity} is not positive integer multiple of ${name}`);
  }
}

export function* validateRequirements(
  { limits = {}, requests = {} }: ResourceRequirements,
  field: string,
  nameRule: Rule<string> = containerResourceName,
): FieldErrors {
  yield* validateList(limits, nameRule, `${field}.limits`);
  yield* validateList(requests, nameRule, `${field}.requests`);
  for (const [name, request] of Object.entries(requests)) {
    const limit = own(limits, name);
    if (limit === undefined) {
      if (!mayOvercommit(name)) yield required(`${field}.limits`, "Limit must be set for non overcommitable resources");
    } else if (mayOvercommit(name) ? compareQuantities(request, limit) > 0 : compareQuantities(request, limit) !== 0) {
      yield invalid(
        `${field}.requests`,
        request,
        `must be ${mayOvercommit(name) ? "less than or " : ""}equal to ${name} limit of ${limit}`,
      );
    }
  }
  const names = [...Object.keys(limits), ...Object.keys(requests)];
  if (names.some(isHugePages) && !names.includes("cpu") && !names.includes("memory"))
    yield disallowed(field, "HugePages require cpu or memory");
}

/** A container may use a claim whole, or any of its requests, but nothing twice. */
export function* validateClaimUses(
  claims: readonly ResourceClaim[] | undefined,
  declared: ReadonlySet<string>,
  field: string,
): FieldErrors {
  const used = new Map<string, Set<string>>();
  for (const [i, { name, request = "" }] of (claims ?? []).entries()) {
    const at = `${field}[${i}]`;
    const earlier = used.get(name) ?? new Set();
    if (!name) yield required(at);
    else if (earlier.has("") || earlier.has(request) || (!request && earlier.size)) yield duplicate(at, name);
    if (name && request && !earlier.has("")) yield* matches(request, dnsLabel, `${at}.request`);
    if (name && !declared.has(name)) yield valueNotFound(at, name);
    used.set(name, earlier.add(request));
  }
}

function* validateCovers(
  ofPod: ResourceList | undefined,
  totals: ResourceList,
  side: string,
  field: string,
): FieldErrors {
  for (const [name, total] of Object.entries(totals)) {
    const bound = own(ofPod, name);
    if (bound !== undefined && (side === "requests" || isHugePages(name)) && compareQuantities(total, bound) > 0) {
      yield invalid(
        `${field}.${side}[${name}]`,
        bound,
        `must be greater than or equal to aggregate container ${side} of ${total}`,
      );
    }
  }
}

export function* validatePodResources(spec: PodSpec, field: string): FieldErrors {
  const { resources } = spec;
  if (!resources || spec.os?.name === "windows") return;
  if (resources.claims) yield disallowed(`${field}.claims`, "claims cannot be set for Resources at pod-level");
  yield* validateClaimUses(resources.claims, new Set(spec.resourceClaims?.map(({ name }) => name)), `${field}.claims`);
  yield* validateRequirements(resources, field, podResourceName);
  for (const side of ["requests", "limits"] as const)
    yield* validateCovers(resources[side], containerTotals(spec, side), side, field);
  for (const [i, container] of (spec.containers ?? []).entries()) {
    for (const [name, limit] of Object.entries(container.resources.limits ?? {})) {
      const bound = own(resources.limits, name);
      if (bound !== undefined && compareQuantities(limit, bound) > 0) {
        yield invalid(
          `${field}.containers[${i}][${name}].limits`,
          limit,
          `must be less than or equal to pod limits of ${bound}`,
        );
      }
    }
  }
}
