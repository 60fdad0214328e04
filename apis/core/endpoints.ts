import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, matches, required } from "../../machinery/field-errors.ts";
import { dnsLabel, dnsSubdomain } from "../../machinery/names.ts";
import { defineResource } from "../define.ts";
import type { EndpointAddress, EndpointSubset, Endpoints } from "../generated/core.v1.ts";
import { ipWarnings, routableIp } from "../shared/addresses.ts";
import { checkEach } from "../shared/checks.ts";
import { abridged, NONE } from "../shared/columns.ts";
import { validatePort, withProtocol } from "../shared/ports.ts";
import { API_SERVER_IP } from "./service/allocation.ts";

function* eachAddress<Finding>(
  subset: EndpointSubset,
  field: string,
  check: (address: EndpointAddress, field: string) => Iterable<Finding>,
): Iterable<Finding> {
  for (const list of ["addresses", "notReadyAddresses"] as const)
    yield* checkEach(subset[list], `${field}.${list}`, check);
}

function* validateSubset(subset: EndpointSubset, field: string): FieldErrors {
  const { addresses, notReadyAddresses, ports = [] } = subset;
  if (!addresses && !notReadyAddresses) yield required(field, "must specify `addresses` or `notReadyAddresses`");
  yield* eachAddress(subset, field, ({ ip, hostname, nodeName }, at) => [
    ...matches(ip, routableIp, `${at}.ip`),
    ...matches(hostname, dnsLabel, `${at}.hostname`),
    ...matches(nodeName, dnsSubdomain, `${at}.nodeName`),
  ]);
  yield* checkEach(ports, `${field}.ports`, (port, at) => validatePort(port, ports.length, at));
}

function warnings({ metadata, subsets }: Endpoints): Iterable<string> {
  if (metadata.labels?.["endpoints.kubernetes.io/managed-by"] === "endpoint-controller") return [];
  return checkEach(subsets, "subsets", (subset, field) =>
    eachAddress(subset, field, ({ ip }, at) => ipWarnings(ip, `${at}.ip`)),
  );
}

/** Every address is served on every port; only the first few pairs are spelled out. */
function describeAddresses({ subsets }: Endpoints): string {
  if (!subsets) return NONE;
  const shown = subsets.flatMap(({ addresses = [], ports }) =>
    (ports ?? [undefined])
      .slice(0, 3)
      .flatMap((entry) =>
        addresses.slice(0, 3).map(({ ip }) => (entry ? `${ip.includes(":") ? `[${ip}]` : ip}:${entry.port}` : ip)),
      ),
  );
  return abridged(
    shown,
    subsets.reduce((sum, { addresses = [], ports }) => sum + addresses.length * (ports?.length ?? 1), 0),
  );
}

export const endpoints = defineResource<Endpoints>({
  group: "",
  kind: "Endpoints",
  names: { plural: "endpoints", short: ["ep"] },
  scope: "Namespaced",
  createsOnUpdate: true,
  bootstrapObjects: () => [
    {
      metadata: {
        name: "kubernetes",
        namespace: "default",
        labels: { "endpointslice.kubernetes.io/skip-mirror": "true" },
      },
      subsets: [{ addresses: [{ ip: API_SERVER_IP }], ports: [{ name: "https", port: 443 }] }],
    },
  ],
  deprecation: "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice",

  defaults: (object) => ({
    ...object,
    subsets: object.subsets?.map((subset) => ({ ...subset, ports: subset.ports?.map(withProtocol) })),
  }),
  validate: ({ subsets }) => checkEach(subsets, "subsets", validateSubset),
  warnings,

  columns: [column("Endpoints", describeAddresses), age],
});
