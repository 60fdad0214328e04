import { column } from "../../machinery/columns.ts";
import { immutable } from "../../machinery/field-errors.ts";
import { dnsSubdomain, pathSegment } from "../../machinery/names.ts";
import { qualified } from "../../machinery/object.ts";
import { defineResource } from "../define.ts";
import type { IPAddress, IPAddressSpec } from "../generated/networking.v1.ts";
import { canonicalIp } from "../shared/addresses.ts";
import { needs, type Rule, shape, text } from "../shared/combinators.ts";

const segment = text(pathSegment);
const spec: Rule<IPAddressSpec> = shape(
  {
    parentRef: shape(
      { group: text(dnsSubdomain), resource: segment, namespace: segment, name: segment },
      needs("resource", "name"),
    ),
  },
  needs("parentRef"),
);

function describeParent({
  spec: { parentRef: { group = "", resource = "", namespace, name } = {} },
}: IPAddress): string {
  return [qualified(resource, group).toLowerCase(), namespace, name].filter(Boolean).join("/");
}

export const ipAddresses = defineResource<IPAddress>({
  group: "networking.k8s.io",
  kind: "IPAddress",
  names: { plural: "ipaddresses", short: ["ip"] },
  scope: "Cluster",
  nameRule: canonicalIp,

  validate: (next, previous) =>
    previous ? immutable(next.spec.parentRef, previous.spec.parentRef, "spec.parentRef") : spec(next.spec, "spec"),

  columns: [column("ParentRef", describeParent)],
});
