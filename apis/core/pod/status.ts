import {
  disallowed,
  duplicate,
  type FieldErrors,
  immutable,
  invalid,
  matches,
  nonNegative,
} from "../../../machinery/field-errors.ts";
import { dnsSubdomain, qualifiedName } from "../../../machinery/names.ts";
import type { PartSubresource } from "../../../machinery/resource.ts";
import type { ContainerStatus, Pod, PodIP, PodStatus } from "../../generated/core.v1.ts";
import { ipWarnings, isDualStack, legacyIp } from "../../shared/addresses.ts";
import { each, renamed, shape, text } from "../../shared/combinators.ts";
import { isSidecar } from "./containers.ts";

import { withRoundedResources } from "./defaults.ts";
import { roundedToMilli } from "./resource-list.ts";
import { unixId } from "./security.ts";
import { validateFixedAnnotations } from "./update.ts";

const STATUS_LISTS = ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"] as const;

function prepareContainers(statuses: ContainerStatus[] | undefined): ContainerStatus[] | undefined {
  return statuses?.map((status) => ({
    ...status,
    resources: status.resources && withRoundedResources(status.resources),
    allocatedResources: roundedToMilli(status.allocatedResources),
    // Behind a feature gate.
    allocatedResourcesStatus: undefined,
  }));
}

/** Clients older than a field would clear it by leaving it out. */
function prepareUpdate({ metadata, status }: Pod, previous: Pod): Pod {
  const observed = new Map(
    previous.status.conditions?.map(({ type, observedGeneration }) => [type, observedGeneration]),
  );
  return {
    ...previous,
    metadata: {
      ...metadata,
      ownerReferences: previous.metadata.ownerReferences,
      deletionTimestamp: previous.metadata.deletionTimestamp,
    },
    status: {
      ...status,
      qosClass: status.qosClass ?? previous.status.qosClass,
      observedGeneration: status.observedGeneration ?? previous.status.observedGeneration,
      conditions: status.conditions?.map((condition) => ({
        observedGeneration: observed.get(condition.type),
        ...condition,
      })),
      ...Object.fromEntries(STATUS_LISTS.map((list) => [list, prepareContainers(status[list])])),
      extendedResourceClaimStatus: undefined,
    },
  };
}

function* validateAddresses(addresses: PodIP[], field: string): FieldErrors {
  yield* each<PodIP>(({ ip }, at) => matches(ip, legacyIp, at))(addresses, field);

  if ((addresses.length > 1 && !isDualStack(addresses.map(({ ip }) => ip))) || addresses.length > 2) {
    yield invalid(field, addresses, "may specify no more than one IP for each IP family");
  }
}

const containerStatuses = each(
  shape<ContainerStatus>({
    user: shape({ linux: shape({ uid: unixId, gid: unixId, supplementalGroups: each(unixId) }) }),
  }),
);

const validateStatus = shape<PodStatus>(
  {
    observedGeneration: nonNegative,
    conditions: each(shape({ type: renamed("Type", text(qualifiedName)), observedGeneration: nonNegative })),
    nominatedNodeName: text(dnsSubdomain),
    podIPs: validateAddresses,
    hostIPs: validateAddresses,
    containerStatuses,
    initContainerStatuses: containerStatuses,
    ephemeralContainerStatuses: containerStatuses,
  },
  function* ({ hostIP, hostIPs: [first] = [] }, field) {
    if (first && first.ip !== (hostIP ?? ""))
      yield invalid(`${field}.hostIPs[0].ip`, first.ip, "must be equal to `hostIP`");
  },
);

/** A container that has ended, and that nothing will restart, stays ended. */
function* validateTransitions({ spec, status }: Pod, previous: Pod): FieldErrors {
  const sidecars = new Set(spec.initContainers?.filter(isSidecar).map(({ name }) => name));
  for (const list of STATUS_LISTS) {
    const policy = list === "ephemeralContainerStatuses" ? "Never" : spec.restartPolicy;
    if (policy === "Always") continue;
    const final = previous.status[list]?.filter(
      ({ state }) => state.terminated && (policy === "Never" || !state.terminated.exitCode),
    );
    const ended = new Set(final?.map(({ name }) => name));
    for (const [i, { name, state }] of (status[list] ?? []).entries()) {
      if (ended.has(name) && !state.terminated && !sidecars.has(name)) {
        yield disallowed(`status.${list}[${i}].state`, "may not be transitioned to non-terminated state");
      }
    }
  }
}

function* validateClaimStatuses({ spec, status }: Pod): FieldErrors {
  const declared = new Set(spec.resourceClaims?.map(({ name }) => name));
  const seen = new Set<string>();
  for (const [i, { name, resourceClaimName }] of (status.resourceClaimStatuses ?? []).entries()) {
    const at = `status.resourceClaimStatuses[${i}].name`;
    if (!declared.has(name)) yield invalid(at, name, "must match the name of an entry in `spec.resourceClaims`");
    if (seen.has(name)) yield duplicate(at, name);
    seen.add(name);
    yield* matches(resourceClaimName, dnsSubdomain, at);
  }
}

export const podStatus: PartSubresource<Pod> = {
  resetFields: [["spec"], ["metadata", "deletionTimestamp"], ["metadata", "ownerReferences"]],
  prepareUpdate,
  *validateUpdate(next, previous) {
    yield* validateFixedAnnotations(next, previous);
    yield* validateStatus(next.status, "status");
    yield* immutable(next.status.qosClass, previous.status.qosClass, "status.qosClass");
    yield* validateTransitions(next, previous);
    yield* validateClaimStatuses(next);
  },
  warnings: ({ status }) =>
    (["podIPs", "hostIPs"] as const).flatMap(
      (list) => status[list]?.flatMap(({ ip }, i) => ipWarnings(ip, `status.${list}[${i}].ip`)) ?? [],
    ),
};
