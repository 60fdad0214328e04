import { age } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, matches, nonNegative, required } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { qualifiedName } from "../../machinery/names.ts";
import { byteLength } from "../../machinery/text.ts";
import { csiDriverName } from "../core/pod/disk-volumes.ts";
import { defineResource } from "../define.ts";
import type { CSINode, CSINodeDriver } from "../generated/storage.v1.ts";
import { uniqueness } from "../shared/checks.ts";
import { countColumn } from "../shared/columns.ts";
import { all, distinct, each, filled, holds, shape } from "../shared/combinators.ts";

const MAX_NODE_ID_LENGTH = 256;

function* validateTopologyKeys({ topologyKeys }: CSINodeDriver, field: string): FieldErrors {
  const unique = uniqueness();
  for (const key of topologyKeys ?? []) {
    if (!key) yield required(field);
    yield* unique(key, field);
    yield* matches(key, qualifiedName, field);
  }
}

const drivers = all<readonly CSINodeDriver[]>(
  each(
    shape(
      {
        name: csiDriverName,
        nodeID: filled(
          holds((id) => byteLength(id) <= MAX_NODE_ID_LENGTH, `must be ${MAX_NODE_ID_LENGTH} characters or less`),
        ),
        allocatable: shape({ count: nonNegative }),
      },
      validateTopologyKeys,
    ),
  ),
  distinct(({ name }) => name, ".name"),
);

/** A driver may come and go, but not change. */
function* validateUpdate({ spec }: CSINode, previous: CSINode): FieldErrors {
  const known = new Map(previous.spec.drivers?.map((driver) => [driver.name, driver]));
  for (const driver of spec.drivers ?? []) {
    if (!deepEqual(driver, known.get(driver.name) ?? driver))
      yield invalid("spec.drivers", driver, "field is immutable");
  }
}

export const csiNodes = defineResource<CSINode>({
  group: "storage.k8s.io",
  kind: "CSINode",
  names: { plural: "csinodes" },
  scope: "Cluster",
  returnsDeleted: true,
  requiresResourceVersion: true,

  validate: ({ spec }) => drivers(spec.drivers ?? [], "spec.drivers"),
  validateUpdate,

  columns: [countColumn("Drivers", ({ spec }) => spec.drivers?.length), age],
});
