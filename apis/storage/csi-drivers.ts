import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, immutable } from "../../machinery/field-errors.ts";
import { withMetadata } from "../../machinery/object.ts";
import { defineResource } from "../define.ts";
import type { CSIDriver, CSIDriverSpec } from "../generated/storage.v1.ts";
import { NONE, UNSET } from "../shared/columns.ts";
import { all, among, between, distinct, each, eachBlamingList, shape } from "../shared/combinators.ts";

const BOOLEAN = { type: "boolean" };

function defaults(driver: CSIDriver): CSIDriver {
  return {
    ...driver,
    spec: {
      attachRequired: true,
      podInfoOnMount: false,
      storageCapacity: false,
      fsGroupPolicy: "ReadWriteOnceWithFSType",
      volumeLifecycleModes: ["Persistent"],
      requiresRepublish: false,
      seLinuxMount: false,
      ...driver.spec,
    },
  };
}

function withoutGatedFields(driver: CSIDriver): CSIDriver {
  return { ...driver, spec: { ...driver.spec, nodeAllocatableUpdatePeriodSeconds: undefined } };
}

const driverSpec = shape<CSIDriverSpec>({
  fsGroupPolicy: among("File", "None", "ReadWriteOnceWithFSType"),
  tokenRequests: all(
    distinct(({ audience }) => audience, ".audience"),
    each(shape({ expirationSeconds: between(600, 2 ** 32) })),
  ),
  volumeLifecycleModes: eachBlamingList(among("Persistent", "Ephemeral")),
});

function* validateUpdate({ spec }: CSIDriver, { spec: old }: CSIDriver): FieldErrors {
  yield* immutable(spec.attachRequired, old.attachRequired, "spec.attachedRequired");
  yield* immutable(spec.volumeLifecycleModes, old.volumeLifecycleModes, "spec.volumeLifecycleModes");
}

export const csiDrivers = defineResource<CSIDriver>({
  group: "storage.k8s.io",
  kind: "CSIDriver",
  names: { plural: "csidrivers" },
  scope: "Cluster",
  returnsDeleted: true,
  requiresResourceVersion: true,

  defaults,
  // A driver has no generation until its spec first changes.
  prepareCreate: (driver) => withMetadata(withoutGatedFields(driver), { generation: undefined }),
  prepareUpdate: withoutGatedFields,
  validate: ({ spec }) => driverSpec(spec, "spec"),
  validateUpdate,
  generationOf: ({ spec }) => spec,

  columns: [
    column("AttachRequired", ({ spec }) => spec.attachRequired ?? true, BOOLEAN),
    column("PodInfoOnMount", ({ spec }) => spec.podInfoOnMount ?? false, BOOLEAN),
    column("StorageCapacity", ({ spec }) => spec.storageCapacity ?? false, BOOLEAN),
    column("TokenRequests", ({ spec }) => spec.tokenRequests?.map(({ audience }) => audience).join() ?? UNSET),
    column("RequiresRepublish", ({ spec }) => spec.requiresRepublish ?? false, BOOLEAN),
    column("Modes", ({ spec }) => spec.volumeLifecycleModes?.join() ?? NONE),
    age,
  ],
});
