import { age, column } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { defineResource } from "../define.ts";
import type { Node, NodeAddress, NodeStatus } from "../generated/core.v1.ts";
import { cidrWarnings, isDualStack, legacyCidr } from "../shared/addresses.ts";
import { positive } from "../shared/checks.ts";
import { NONE, UNKNOWN, WIDE } from "../shared/columns.ts";
import { all, distinct, each, holds, type Rule, shape, text } from "../shared/combinators.ts";
import { validateTaints } from "./node-taints.ts";
import { type ResourceList, roundedToMilli } from "./pod/resource-list.ts";
import { proxyAction } from "./proxy.ts";
import { validateAmount } from "./resource-names.ts";

const ROLE_PREFIX = "node-role.kubernetes.io/";

/**
 * Older clients know only `podCIDR`, so it wins where it disagrees with `podCIDRs`.
 * Dynamic kubelet configuration is gone from Kubernetes, which drops its fields.
 */
function defaults({ spec, status, ...node }: Node): Node {
  const podCIDRs = spec.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0] ? [spec.podCIDR] : spec.podCIDRs;
  const capacity = roundedToMilli(status.capacity);
  return {
    ...node,
    spec: { ...spec, podCIDR: podCIDRs?.[0], podCIDRs, configSource: undefined },
    status: { ...status, capacity, allocatable: roundedToMilli(status.allocatable) ?? capacity, config: undefined },
  };
}

const podCidrs = all<string[]>(
  each(text(legacyCidr)),
  holds(
    (cidrs) => cidrs.length === 1 || (cidrs.length === 2 && isDualStack(cidrs)),
    "may specify no more than one CIDR for each IP family",
  ),
);

function amounts(list: ResourceList, field: string): FieldErrors {
  return Object.entries(list).flatMap(([name, quantity]) => [...validateAmount(name, quantity, `${field}.${name}`)]);
}

const capacities: Rule<NodeStatus> = shape({ capacity: amounts, allocatable: amounts });
const addresses = distinct<NodeAddress>(({ type, address }) => `${type}/${address}`);

function* validate(node: Node, previous: Node | undefined): FieldErrors {
  const { spec, status } = node;
  yield* validateTaints(node);
  if (spec.podCIDRs) yield* podCidrs(spec.podCIDRs, "spec.podCIDRs");
  yield* capacities(status, "status");
  if (!previous) yield* positive(status.nodeInfo.swap?.capacity, "metadata.nodeSwapStatus.capacity");
}

function* validateUpdate({ spec, status }: Node, { spec: old }: Node): FieldErrors {
  yield* addresses(status.addresses ?? [], "status.addresses");
  for (const field of ["podCIDRs", "providerID"] as const)
    if (old[field] && !deepEqual(spec[field], old[field]))
      yield disallowed(`spec.${field}`, `node updates may not change ${field} except from "" to valid`);
  if (spec.externalID !== old.externalID) yield disallowed("spec.externalID", "may not be updated");
}

function* warnings({ spec }: Node): Iterable<string> {
  if (spec.externalID) yield "spec.externalID: this field is deprecated, and is unused by Kubernetes";
  yield* (spec.podCIDRs ?? []).flatMap((cidr, i) => cidrWarnings(cidr, `spec.podCIDRs[${i}]`));
}

function describeState({ spec, status }: Node): string {
  const ready = status.conditions?.findLast(({ type }) => type === "Ready");
  const state = ready ? `${ready.status === "True" ? "" : "Not"}Ready` : "Unknown";
  return spec.unschedulable ? `${state},SchedulingDisabled` : state;
}

function describeRoles({ metadata: { labels = {} } }: Node): string {
  const roles = Object.keys(labels).flatMap((key) =>
    key.startsWith(ROLE_PREFIX) ? key.slice(ROLE_PREFIX.length) : [],
  );
  return [...new Set([...roles, labels["kubernetes.io/role"]])].filter(Boolean).sort().join() || NONE;
}

function addressOf({ status }: Node, wanted: string): string {
  return status.addresses?.find(({ type }) => type === wanted)?.address ?? NONE;
}

export const nodes = defineResource<Node>({
  group: "",
  kind: "Node",
  names: { plural: "nodes", short: ["no"] },
  scope: "Cluster",
  keepsStatusOnCreate: true,
  subresources: {
    status: { validateUpdate: (next, previous) => [...validate(next, previous), ...validateUpdate(next, previous)] },
  },
  actions: { proxy: proxyAction("NodeProxyOptions") },

  defaults,
  validate,
  validateUpdate,
  warnings,

  fields: { "spec.unschedulable": ({ spec }) => String(spec.unschedulable ?? false) },
  columns: [
    column("Status", describeState),
    column("Roles", describeRoles),
    age,
    column("Version", ({ status }) => status.nodeInfo.kubeletVersion),
    column("Internal-IP", (node) => addressOf(node, "InternalIP"), WIDE),
    column("External-IP", (node) => addressOf(node, "ExternalIP"), WIDE),
    column("OS-Image", ({ status }) => status.nodeInfo.osImage || UNKNOWN, WIDE),
    column("Kernel-Version", ({ status }) => status.nodeInfo.kernelVersion || UNKNOWN, WIDE),
    column("Container-Runtime", ({ status }) => status.nodeInfo.containerRuntimeVersion || UNKNOWN, WIDE),
  ],
});
