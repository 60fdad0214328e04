import { age, column } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from "../../machinery/names.ts";
import { defineResource } from "../define.ts";
import type { Node, NodeAddress, NodeConfigSource, NodeSpec, NodeStatus, Taint } from "../generated/core.v1.ts";
import { cidrWarnings, isDualStack, legacyCidr } from "../shared/addresses.ts";
import { NONE, WIDE } from "../shared/columns.ts";
import { all, among, distinct, each, filled, holds, needs, type Rule, shape, text } from "../shared/combinators.ts";
import { configKey, positive } from "../shared/rules.ts";
import { type ResourceList, roundedToMilli } from "./pod/resource-list.ts";
import { proxyAction } from "./proxy.ts";
import { validateAmount } from "./resource-names.ts";

const ROLE_PREFIX = "node-role.kubernetes.io/";
const UNKNOWN = "<unknown>";

/** Older clients know only `podCIDR`, so it wins where the two disagree. */
function defaults({ spec, status, ...node }: Node): Node {
  const podCIDRs = spec.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0] ? [spec.podCIDR] : spec.podCIDRs;
  const capacity = roundedToMilli(status.capacity);
  return {
    ...node,
    spec: { ...spec, podCIDR: podCIDRs?.[0], podCIDRs },
    status: { ...status, capacity, allocatable: roundedToMilli(status.allocatable) ?? capacity },
  };
}

const taints = all<Taint[]>(
  each(
    shape({
      key: text(qualifiedName),
      value: text(labelValue),
      effect: filled(among("NoSchedule", "PreferNoSchedule", "NoExecute")),
    }),
  ),
  distinct(({ key, effect }) => `${key}:${effect}`),
);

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

const capacities: Rule<NodeStatus> = shape({
  capacity: amounts,
  allocatable: amounts,
  nodeInfo: shape({ swap: shape({ capacity: positive }) }),
});

const configSource: Rule<NodeConfigSource> = shape(
  {
    configMap: shape(
      {
        namespace: filled(text(dnsLabel)),
        name: filled(text(dnsSubdomain)),
        kubeletConfigKey: filled(text(configKey)),
      },
      needs("uid", "resourceVersion"),
    ),
  },
  holds(({ configMap }) => Boolean(configMap), "exactly one reference subfield must be non-nil"),
);

const reported: Rule<NodeStatus> = shape({
  addresses: distinct<NodeAddress>(({ type, address }) => `${type}/${address}`),
  config: shape({ assigned: configSource, active: configSource, lastKnownGood: configSource }),
});

function* validate({ spec, status }: Node): FieldErrors {
  // Kubernetes blames a path that does not exist.
  yield* taints(spec.taints ?? [], "metadata.taints");
  if (spec.podCIDRs) yield* podCidrs(spec.podCIDRs, "spec.podCIDRs");
  yield* capacities(status, "status");
}

function* validateUpdate({ spec, status }: Node, { spec: old }: Node): FieldErrors {
  yield* reported(status, "status");
  for (const field of ["podCIDRs", "providerID"] as const satisfies (keyof NodeSpec)[])
    if (old[field] && !deepEqual(spec[field], old[field]))
      yield disallowed(`spec.${field}`, `node updates may not change ${field} except from "" to valid`);
  if (spec.externalID !== old.externalID) yield disallowed("spec.externalID", "may not be updated");
}

function* warnings({ spec }: Node): Iterable<string> {
  if (spec.externalID) yield "spec.externalID: this field is deprecated, and is unused by Kubernetes";
  yield* (spec.podCIDRs ?? []).flatMap((cidr, i) => cidrWarnings(cidr, `spec.podCIDRs[${i}]`));
}

/** Dynamic kubelet configuration is gone from Kubernetes, which drops what asks for it. */
function withoutConfigSource(node: Node): Node {
  return { ...node, spec: { ...node.spec, configSource: undefined } };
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
    status: { validateUpdate: (next, previous) => [...validate(next), ...validateUpdate(next, previous)] },
  },
  actions: { proxy: proxyAction("NodeProxyOptions") },

  defaults,
  prepareCreate: (node) => withoutConfigSource({ ...node, status: { ...node.status, config: undefined } }),
  prepareUpdate: (next, { status }) => withoutConfigSource({ ...next, status }),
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
