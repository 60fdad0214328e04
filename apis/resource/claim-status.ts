import { disallowed, type FieldErrors, immutable, invalid } from "../../machinery/field-errors.ts";
import { parseLegacyCidr, printCidr } from "../../machinery/ip.ts";
import { nodeSelector } from "../core/pod/affinity.ts";
import { csiDriverName } from "../core/pod/disk-volumes.ts";
import type {
  AllocatedDeviceStatus,
  AllocationResult,
  DeviceClaim,
  ResourceClaim,
  ResourceClaimConsumerReference,
  ResourceClaimStatus,
} from "../generated/resource.v1.ts";
import {
  all,
  among,
  atMost,
  atMostBytes,
  distinct,
  filled,
  holds,
  needs,
  type Rule,
  shape,
  text,
} from "../shared/combinators.ts";
import { conditions } from "../shared/conditions.ts";
import { withStatusOnly } from "../shared/status.ts";
import { requestReference, requestReferences, withOperators } from "./claim-spec.ts";
import { configuration, label, listOf, MAX_ENTRIES, poolName, validateData } from "./rules.ts";

const MAX_CONSUMERS = 256;
const MAX_CONDITIONS = 8;
const MAX_ADDRESSES = 16;

function idOf({
  driver,
  pool,
  device,
  shareID,
}: Pick<AllocatedDeviceStatus, "driver" | "pool" | "device" | "shareID">): string {
  return `${driver}/${pool}/${device}${shareID === undefined ? "" : `/${shareID}`}`;
}

function allocatedIds({ allocation }: ResourceClaimStatus): Set<string> {
  return new Set(allocation?.devices.results?.map(idOf));
}

/** Drops what is behind gates that are off, and what drivers said of devices that are now given back. */
export function prepareStatus(next: ResourceClaim, previous: ResourceClaim): ResourceClaim {
  const { status } = next;
  const { allocation } = status;
  const [before, now] = [allocatedIds(previous.status), allocatedIds(status)];
  const results = allocation?.devices.results?.map(({ bindingConditions, bindingFailureConditions, ...result }) => ({
    ...result,
    tolerations: withOperators(result.tolerations),
  }));
  return {
    ...withStatusOnly(next, previous),
    status: {
      ...status,
      allocation: allocation && { nodeSelector: allocation.nodeSelector, devices: { ...allocation.devices, results } },
      devices: status.devices?.filter((device) => now.has(idOf(device)) || !before.has(idOf(device))),
    },
  };
}

const consumers = listOf<ResourceClaimConsumerReference>(
  MAX_CONSUMERS,
  needs("resource", "name", "uid"),
  distinct(({ uid }) => uid, ".uid"),
);

/** An address with its prefix length, whose host bits may be set. */
const interfaceAddress = text((address) => {
  const cidr = parseLegacyCidr(address);
  if (!cidr) return ["must be a valid address in CIDR form, (e.g. 10.9.8.7/24 or 2001:db8::1/64)"];
  return printCidr(cidr) === address ? [] : [`must be in canonical form ("${printCidr(cidr)}")`];
});

const shareID = holds<string>(
  (id) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(id),
  "must be a UUID in lower case",
);

const deviceStatus = shape<AllocatedDeviceStatus>({
  driver: csiDriverName,
  pool: poolName,
  device: label,
  shareID,
  conditions: all(atMost(MAX_CONDITIONS), conditions),
  data: validateData,
  networkData: shape({
    interfaceName: atMostBytes(256),
    hardwareAddress: atMostBytes(128),
    ips: listOf(
      MAX_ADDRESSES,
      interfaceAddress,
      distinct((address) => address),
    ),
  }),
});

function allocationOf(claim: DeviceClaim): Rule<AllocationResult> {
  return shape({
    devices: shape({
      results: listOf(
        MAX_ENTRIES,
        shape({ request: requestReference(claim), driver: csiDriverName, pool: poolName, device: label, shareID }),
      ),
      config: listOf(
        2 * MAX_ENTRIES,
        shape({ source: filled(among("FromClaim", "FromClass")), requests: requestReferences(claim) }, configuration),
      ),
    }),
    nodeSelector,
  });
}

function* validateReservations({ metadata, status }: ResourceClaim, previous: ResourceClaim): FieldErrors {
  const { reservedFor = [], allocation } = status;
  const at = "status.reservedFor";
  yield* consumers(reservedFor, at);
  const known = new Set(previous.status.reservedFor?.map(({ uid }) => uid));
  if (reservedFor.length && !allocation) yield disallowed(at, "may not be specified when `allocated` is not set");
  else if (metadata.deletionTimestamp && reservedFor.some(({ uid }) => !known.has(uid)))
    yield disallowed(at, "new entries may not be added while `deallocationRequested` or `deletionTimestamp` are set");
}

export function* validateStatus(next: ResourceClaim, previous: ResourceClaim): FieldErrors {
  const { allocation, devices = [] } = next.status;
  yield* validateReservations(next, previous);
  const allocated = allocatedIds(next.status);
  const isAllocated: Rule<AllocatedDeviceStatus> = (device, field) =>
    allocated.has(idOf(device)) ? [] : [invalid(field, idOf(device), "must be an allocated device in the claim")];
  yield* listOf(Infinity, all(deviceStatus, isAllocated), distinct(idOf, ".deviceID"))(devices, "status.devices");
  if (!allocation) return;
  yield* previous.status.allocation
    ? immutable(allocation, previous.status.allocation, "status.allocation")
    : allocationOf(next.spec.devices)(allocation, "status.allocation");
}
