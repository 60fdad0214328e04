import { age, column } from "../../machinery/columns.ts";
import {
  type FieldErrors,
  immutable,
  invalid,
  matches,
  oneOf,
  required,
  type TextRule,
  tooMany,
} from "../../machinery/field-errors.ts";
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from "../../machinery/names.ts";
import type { Resource } from "../../machinery/resource.ts";
import { API_SERVER_IP } from "../core/service/allocation.ts";
import { defineResource } from "../define.ts";
import type { Endpoint, EndpointHints, EndpointPort, EndpointSlice } from "../generated/discovery.v1.ts";
import { canonicalIp, familyOf, ipWarnings, routableIp } from "../shared/addresses.ts";
import { checkEach, requiredOneOf, uniqueness } from "../shared/checks.ts";
import { abridged, UNSET } from "../shared/columns.ts";
import { PROTOCOLS, withProtocol } from "../shared/ports.ts";

const MOST = { endpoints: 1000, addresses: 100, ports: 20000, hints: 8 };
const CONTROLLERS = ["endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io"];

function validateDomain(address: string, field: string): FieldErrors {
  if (!address) return [required(field)];
  const name = address.replace(/\.$/, "");
  const rule: TextRule = () =>
    name.includes(".")
      ? name.split(".").flatMap(dnsLabel)
      : ["should be a domain with at least two segments separated by dots"];
  return matches(name, dnsSubdomain(name).length ? dnsSubdomain : rule, field);
}

function* validateAddress(address: string, type: string, field: string, listField: string): FieldErrors {
  if (type === "FQDN") yield* validateDomain(address, field);
  if (type !== "IPv4" && type !== "IPv6") return;
  yield* matches(address, routableIp, field);
  if (type === "IPv6") yield* matches(address, canonicalIp, field);
  if ((familyOf(address) ?? type) !== type) yield invalid(listField, address, `must be an ${type} address`);
}

function* validateHints(hints: EndpointHints, field: string): FieldErrors {
  for (const [list, rule] of [
    ["forZones", labelValue],
    ["forNodes", dnsSubdomain],
  ] as const) {
    const { length } = hints[list] ?? [];
    if (length > MOST.hints) return yield tooMany(`${field}.${list}`, length, MOST.hints);
    const once = uniqueness();
    yield* checkEach(hints[list], `${field}.${list}`, ({ name }, at) => [
      ...once(name, `${at}.name`),
      ...matches(name, rule, `${at}.name`),
    ]);
  }
}

function* validateEndpoint(
  { addresses, nodeName, hostname, hints }: Endpoint,
  type: string,
  field: string,
): FieldErrors {
  if (!addresses?.length) yield required(`${field}.addresses`, "must contain at least 1 address");
  else if (addresses.length > MOST.addresses) yield tooMany(`${field}.addresses`, addresses.length, MOST.addresses);
  yield* checkEach(addresses, `${field}.addresses`, (address, at) =>
    validateAddress(address, type, at, `${field}.addresses`),
  );
  yield* matches(nodeName, dnsSubdomain, `${field}.nodeName`);
  yield* matches(hostname, dnsLabel, `${field}.hostname`);
  yield* validateHints(hints ?? {}, `${field}.hints`);
}

function validatePorts(ports: readonly EndpointPort[]): FieldErrors {
  if (ports.length > MOST.ports) return [tooMany("ports", ports.length, MOST.ports)];
  const once = uniqueness();
  return checkEach(ports, "ports", ({ name = "", protocol, appProtocol }, at) => [
    ...matches(name || undefined, dnsLabel, `${at}.name`),
    ...once(name, `${at}.name`),
    ...oneOf(protocol, PROTOCOLS, `${at}.protocol`),
    ...matches(appProtocol, qualifiedName, `${at}.appProtocol`),
  ]);
}

function* validate({ addressType, endpoints, ports }: EndpointSlice): FieldErrors {
  yield* requiredOneOf(addressType, ["FQDN", "IPv4", "IPv6"], "addressType");
  if (endpoints && endpoints.length > MOST.endpoints) yield tooMany("endpoints", endpoints.length, MOST.endpoints);
  else yield* checkEach(endpoints, "endpoints", (endpoint, at) => validateEndpoint(endpoint, addressType, at));
  yield* validatePorts(ports ?? []);
}

function warnings({ metadata, addressType, endpoints }: EndpointSlice): Iterable<string> {
  if (addressType === "FQDN") return ["spec.addressType: FQDN endpoints are deprecated"];
  if (CONTROLLERS.includes(metadata.labels?.["endpointslice.kubernetes.io/managed-by"] ?? "")) return [];
  return checkEach(endpoints, "endpoints", ({ addresses }, at) => checkEach(addresses, `${at}.addresses`, ipWarnings));
}

/** `deprecatedTopology` cannot be written through this version. */
function defaults(slice: EndpointSlice): EndpointSlice {
  return {
    ...slice,
    endpoints: slice.endpoints?.map((endpoint) => ({ ...endpoint, deprecatedTopology: undefined })) ?? null,
    ports: slice.ports?.map((port) => withProtocol({ ...port, name: port.name ?? "" })) ?? null,
  };
}

const endpointSlices = defineResource<EndpointSlice>({
  group: "discovery.k8s.io",
  kind: "EndpointSlice",
  names: { plural: "endpointslices" },
  scope: "Namespaced",

  bootstrapObjects: () => [
    {
      metadata: { name: "kubernetes", namespace: "default", labels: { "kubernetes.io/service-name": "kubernetes" } },
      addressType: "IPv4",
      endpoints: [{ addresses: [API_SERVER_IP], conditions: { ready: true } }],
      ports: [{ name: "https", port: 443 }],
    },
  ],
  defaults,
  validate,
  validateUpdate: (next, previous) => immutable(next.addressType, previous.addressType, "addressType"),
  warnings,
  generationOf: ({ metadata, endpoints, ports }) => ({ labels: metadata.labels, endpoints, ports }),

  columns: [
    column("AddressType", ({ addressType }) => addressType),
    column(
      "Ports",
      ({ ports }) => abridged((ports ?? []).map(({ port, name }) => String(port ?? name ?? "*"))) || UNSET,
    ),
    column(
      "Endpoints",
      ({ endpoints }) => abridged((endpoints ?? []).flatMap(({ addresses }) => addresses ?? [])) || UNSET,
    ),
    age,
  ],
});

export const resources: Resource[] = [endpointSlices];
