// What one object counts for in a quota.

import type { Configuration, Named } from "../../../machinery/configuration.ts";
import { type KubeObject, qualified } from "../../../machinery/object.ts";
import { compareQuantities } from "../../../machinery/quantity.ts";
import type { GroupResource } from "../../../machinery/status.ts";
import type { PersistentVolumeClaim, Pod, ResourceQuotaSpec, Service } from "../../generated/core.v1.ts";
import type { ResourceClaim } from "../../generated/resource.v1.ts";
import { hasEnded } from "../pod/conditions.ts";
import { isExtended, isHugePages, podTotals, type ResourceList, sumOfLists } from "../pod/resource-list.ts";
import { resourceQuotas } from "../resource-quotas.ts";

/** For a resource that counts for more than its number. */
type Meter = { readonly names: RegExp; usage(object: never): ResourceList };

const COMPUTE = ["cpu", "memory", "ephemeral-storage"];
const COUNTED_BY_BARE_NAME = ["configmaps", "replicationcontrollers", "resourcequotas", "secrets"];
/** The most that one claim can be allocated. */
const ALL_DEVICES = 32;

function podUsage(pod: Pod): ResourceList {
  if (hasEnded(pod)) return {};
  const { overhead = {} } = pod.spec;
  const usage: ResourceList = { pods: "1" };
  for (const [name, amount] of Object.entries(sumOfLists(podTotals(pod.spec, "requests"), overhead))) {
    if (COMPUTE.includes(name) || isHugePages(name)) usage[name] = amount;
    if (COMPUTE.includes(name) || isHugePages(name) || isExtended(name)) usage[`requests.${name}`] = amount;
  }
  const limits = podTotals(pod.spec, "limits");
  const withOverhead = sumOfLists(limits, overhead);
  for (const name of COMPUTE) if (limits[name]) usage[`limits.${name}`] = withOverhead[name] ?? "0";
  return usage;
}

function serviceUsage({ spec: { type, ports = [], allocateLoadBalancerNodePorts } }: Service): ResourceList {
  const isBalancer = type === "LoadBalancer";
  const exposed =
    isBalancer && allocateLoadBalancerNodePorts === false ? ports.filter(({ nodePort }) => nodePort) : ports;
  return {
    services: "1",
    "services.loadbalancers": isBalancer ? "1" : "0",
    "services.nodeports": String(isBalancer || type === "NodePort" ? exposed.length : 0),
  };
}

function claimUsage({ metadata, spec, status }: PersistentVolumeClaim): ResourceList {
  const [asked = "0", allocated = "0"] = [spec.resources.requests?.storage, status.allocatedResources?.storage];
  const usage = {
    persistentvolumeclaims: "1",
    "requests.storage": compareQuantities(allocated, asked) > 0 ? allocated : asked,
  };
  const storageClass = metadata.annotations?.["volume.beta.kubernetes.io/storage-class"] ?? spec.storageClassName;
  const inClass = Object.entries(storageClass ? usage : {}).map(([name, amount]) => [
    `${storageClass}.storageclass.storage.k8s.io/${name}`,
    amount,
  ]);
  return { ...usage, ...Object.fromEntries(inClass) };
}

/** A request with alternatives counts, for each class, as the greediest of them. */
function deviceUsage({ spec }: ResourceClaim): ResourceList {
  return (spec.devices.requests ?? []).reduce<ResourceList>((usage, { exactly, firstAvailable = [] }) => {
    const counts = (exactly ? [exactly] : firstAvailable)
      .map(
        ({ deviceClassName, allocationMode, count = 1 }) =>
          [
            `${deviceClassName}.deviceclass.resource.k8s.io/devices`,
            allocationMode === "All" ? ALL_DEVICES : Number(count),
          ] as const,
      )
      .sort(([, a], [, b]) => a - b);
    return sumOfLists(usage, Object.fromEntries(counts.map(([name, count]) => [name, String(count)])));
  }, {});
}

const METERS = new Map<string, Meter>([
  [
    "pods",
    {
      usage: podUsage,
      names: /^(pods|((requests|limits)\.)?(cpu|memory|ephemeral-storage)|(requests\.)?hugepages-.*|requests\..+\/.+)$/,
    },
  ],
  ["services", { usage: serviceUsage, names: /^services(\.loadbalancers|\.nodeports)?$/ }],
  [
    "persistentvolumeclaims",
    { usage: claimUsage, names: /^(.+\.storageclass\.storage\.k8s\.io\/)?(persistentvolumeclaims|requests\.storage)$/ },
  ],
  ["resourceclaims.resource.k8s.io", { usage: deviceUsage, names: /\.deviceclass\.resource\.k8s\.io\/devices$/ }],
]);

/** Events come and go too fast to count. */
function countNames({ group, plural }: GroupResource): string[] {
  if (plural === "events" && (group === "" || group === "events.k8s.io")) return [];
  return [
    `count/${qualified(plural, group)}`,
    ...(group === "" && COUNTED_BY_BARE_NAME.includes(plural) ? [plural] : []),
  ];
}

export function isMetered({ group, plural }: GroupResource): boolean {
  return METERS.has(qualified(plural, group));
}

/** Those of a quota's names that this resource's objects count for. */
export function namesFor(resource: GroupResource, hard: ResourceList = {}): string[] {
  const counts = countNames(resource);
  const meter = METERS.get(qualified(resource.plural, resource.group));
  return Object.keys(hard).filter((name) => counts.includes(name) || meter?.names.test(name));
}

export function usageOf(resource: GroupResource, object: KubeObject): ResourceList {
  const counts = Object.fromEntries(countNames(resource).map((name) => [name, "1"]));
  return { ...counts, ...METERS.get(qualified(resource.plural, resource.group))?.usage(object as never) };
}

export function quotasIn(configuration: Configuration, namespace: string): readonly Named<ResourceQuotaSpec>[] {
  return configuration.table<ResourceQuotaSpec>(resourceQuotas).inNamespace(namespace);
}
