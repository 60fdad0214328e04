import { type FieldErrors, invalid, matches, notSupported, required } from "../../machinery/field-errors.ts";
import { dnsSubdomain, labelValue, qualifiedName } from "../../machinery/names.ts";
import type {
  DeviceClaim,
  DeviceConstraint,
  DeviceRequest,
  DeviceSubRequest,
  DeviceToleration,
  ExactDeviceRequest,
  ResourceClaimSpec,
} from "../generated/resource.v1.ts";
import { all, among, distinct, each, filled, holds, type Rule, shape, text } from "../shared/combinators.ts";
import { configuration, label, listOf, MAX_ENTRIES, validateAttributeName } from "./rules.ts";
import { selectors } from "./selectors.ts";

const MAX_ALTERNATIVES = 8;

function mapRequests(
  spec: ResourceClaimSpec,
  change: <T extends ExactDeviceRequest>(request: T) => T,
): ResourceClaimSpec {
  const requests = spec.devices.requests?.map(({ name, exactly, firstAvailable }) => ({
    name,
    exactly: exactly && change(exactly),
    firstAvailable: firstAvailable?.map(change),
  }));
  return { devices: { ...spec.devices, requests: requests ?? null } };
}

export function withClaimDefaults(spec: ResourceClaimSpec): ResourceClaimSpec {
  return mapRequests(spec, (request) => {
    const { allocationMode = "ExactCount", count } = request;
    return {
      ...request,
      tolerations: withOperators(request.tolerations),
      allocationMode,
      count: count ?? (allocationMode === "ExactCount" ? 1 : undefined),
    };
  });
}

export function withoutGatedFields(spec: ResourceClaimSpec): ResourceClaimSpec {
  return mapRequests(spec, (request) => ({ ...request, capacity: undefined }));
}

export function withOperators(tolerations: DeviceToleration[] | undefined): DeviceToleration[] | undefined {
  return tolerations?.map((toleration) => ({ operator: "Equal", ...toleration }));
}

const toleration = shape<DeviceToleration>(
  { key: text(qualifiedName), operator: among("Equal", "Exists"), effect: among("NoExecute", "NoSchedule") },
  function* ({ operator, value }, field) {
    if (operator === "Equal") yield* matches(value, labelValue, `${field}.value`);
    if (operator === "Exists" && value) yield invalid(`${field}.value`, value, "must be empty for operator `Exists`");
  },
);

function* validateCount({ allocationMode, count }: ExactDeviceRequest, field: string): FieldErrors {
  if (allocationMode === "All") {
    if (count) yield invalid(`${field}.count`, count, "must not be specified when allocationMode is 'All'");
  } else if (allocationMode !== "ExactCount")
    yield notSupported(`${field}.allocationMode`, allocationMode, ["All", "ExactCount"]);
  else if ((count ?? 0) <= 0) yield invalid(`${field}.count`, count, "must be greater than zero");
}

const exactRequest = shape<ExactDeviceRequest>(
  { deviceClassName: filled(text(dnsSubdomain)), selectors, tolerations: each(toleration) },
  validateCount,
);
const distinctNames = distinct<{ name: string }>(({ name }) => name, ".name");

const request = all<DeviceRequest>(shape({ name: label }), function* ({ exactly, firstAvailable }, field) {
  const choice = "exactly one of `exactly` or `firstAvailable` is required";
  if (exactly && firstAvailable) yield invalid(field, null, `${choice}, but multiple fields are set`);
  else if (exactly) yield* exactRequest(exactly, `${field}.exactly`);
  else if (!firstAvailable) yield required(field, choice);
  else
    yield* listOf(
      MAX_ALTERNATIVES,
      shape<DeviceSubRequest>({ name: label }, exactRequest),
      distinctNames,
    )(firstAvailable, `${field}.firstAvailable`);
});

/** Judges a mention of one of the claim's requests, or of `request/alternative`. */
export function requestReference({ requests }: DeviceClaim): Rule<string> {
  const known = new Set(
    requests?.flatMap(({ name, firstAvailable = [] }) => [name, ...firstAvailable.map((sub) => `${name}/${sub.name}`)]),
  );
  return function* (reference, field) {
    const parts = reference.split("/", 3);
    if (parts.length < 3) for (const part of parts) yield* label(part, field);
    if (!known.has(reference))
      yield invalid(
        field,
        reference,
        "must be the name of a request in the claim, or that and the name of a subrequest, separated by '/'",
      );
  };
}

export function requestReferences(claim: DeviceClaim): Rule<readonly string[]> {
  return listOf(
    MAX_ENTRIES,
    requestReference(claim),
    distinct((name) => name),
  );
}

const attributeWithDomain = all(
  validateAttributeName,
  holds((name) => !name || name.includes("/"), "must include a domain"),
);

function validateConstrained({ matchAttribute, distinctAttribute }: DeviceConstraint, field: string): FieldErrors {
  if (matchAttribute !== undefined) return attributeWithDomain(matchAttribute, `${field}.matchAttribute`);
  if (distinctAttribute !== undefined) return attributeWithDomain(distinctAttribute, `${field}.distinctAttribute`);
  return [required(`${field}.matchAttribute`)];
}

export function validateClaimSpec({ devices }: ResourceClaimSpec, field: string): FieldErrors {
  const requests = requestReferences(devices);
  return shape<DeviceClaim>({
    requests: listOf(MAX_ENTRIES, request, distinctNames),
    constraints: listOf(MAX_ENTRIES, shape({ requests }, validateConstrained)),
    config: listOf(MAX_ENTRIES, shape({ requests }, configuration)),
  })(devices, `${field}.devices`);
}
