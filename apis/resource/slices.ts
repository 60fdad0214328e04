import { isVersion } from "../../machinery/cel/library/semver.ts";
import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, immutable, invalid, nonNegative, required } from "../../machinery/field-errors.ts";
import { dnsSubdomain } from "../../machinery/names.ts";
import { nodeSelector } from "../core/pod/affinity.ts";
import { csiDriverName } from "../core/pod/disk-volumes.ts";
import { defineResource } from "../define.ts";
import type { Device, DeviceAttribute, ResourceSlice, ResourceSliceSpec } from "../generated/resource.v1.ts";
import { positive } from "../shared/checks.ts";
import { all, atMostBytes, distinct, holds, type Rule, shape, text } from "../shared/combinators.ts";
import { label, listOf, MAX_ENTRIES, poolName, validateAttributeName } from "./rules.ts";

const MAX_DEVICES = 128;
const MAX_VALUE_LENGTH = 64;

function withoutGatedFields(slice: ResourceSlice): ResourceSlice {
  const { perDeviceNodeSelection, sharedCounters, ...spec } = slice.spec;
  const devices = spec.devices?.map(({ name, attributes, capacity }) => ({
    name,
    attributes,
    capacity: capacity && Object.fromEntries(Object.entries(capacity).map(([key, { value }]) => [key, { value }])),
  }));
  return { ...slice, spec: { ...spec, devices: devices ?? null } };
}

function exactlyOne<T extends object>(...keys: NoInfer<keyof T & string>[]): Rule<T> {
  return (object, field) => {
    const present = keys.filter((key) => object[key] !== undefined);
    const detail = `exactly one of ${keys.join(", ")} is required`;
    if (present.length > 1) return [invalid(field, present, detail)];
    return present.length ? [] : [required(field, detail)];
  };
}

const attribute = shape<DeviceAttribute>(
  {
    string: atMostBytes(MAX_VALUE_LENGTH),
    version: all(
      holds(isVersion, "must be a string compatible with semver.org spec 2.0.0"),
      atMostBytes(MAX_VALUE_LENGTH),
    ),
  },
  exactlyOne("int", "bool", "string", "version"),
);

/** A key longer than any valid one loses its middle in a field's path. */
function shortenedKey(key: string): string {
  return key.length > 96 ? `${key.slice(0, 47)}...${key.slice(-46)}` : key;
}

function* validateDevice({ name, attributes = {}, capacity = {} }: Device, field: string): FieldErrors {
  yield* label(name, `${field}.name`);
  for (const [key, value] of Object.entries(attributes)) {
    const at = `${field}.attributes[${shortenedKey(key)}]`;
    yield* validateAttributeName(key, at);
    yield* attribute(value, at);
  }
  for (const key of Object.keys(capacity)) yield* validateAttributeName(key, `${field}.capacity[${shortenedKey(key)}]`);
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  if (count > MAX_ENTRIES)
    yield invalid(field, count, `the total number of attributes and capacities must not exceed ${MAX_ENTRIES}`);
}

function* validateNodes({ nodeName, nodeSelector, allNodes }: ResourceSliceSpec, field: string): FieldErrors {
  yield* exactlyOne<Partial<ResourceSliceSpec>>(
    "nodeName",
    "nodeSelector",
    "allNodes",
  )({ nodeName: nodeName || undefined, nodeSelector, allNodes: allNodes || undefined }, field);
  if (nodeSelector && nodeSelector.nodeSelectorTerms?.length !== 1)
    yield invalid(
      `${field}.nodeSelector.nodeSelectorTerms`,
      nodeSelector.nodeSelectorTerms,
      "must have exactly one node selector term",
    );
}

const sliceSpec = shape<ResourceSliceSpec>(
  {
    driver: csiDriverName,
    pool: shape({ name: poolName, resourceSliceCount: positive, generation: nonNegative }),
    nodeName: text(dnsSubdomain),
    nodeSelector,
    allNodes: holds((isOn) => isOn, "must be either unset or set to true"),
    devices: listOf(
      MAX_DEVICES,
      validateDevice,
      distinct(({ name }) => name, ".name"),
    ),
  },
  validateNodes,
);

function* validateUpdate({ spec }: ResourceSlice, { spec: old }: ResourceSlice): FieldErrors {
  yield* immutable(spec.driver, old.driver, "spec.driver");
  yield* immutable(spec.nodeName, old.nodeName, "spec.nodeName");
  yield* immutable(spec.pool.name, old.pool.name, "spec.pool.name");
}

export const resourceSlices = defineResource<ResourceSlice>({
  group: "resource.k8s.io",
  kind: "ResourceSlice",
  names: { plural: "resourceslices" },
  scope: "Cluster",
  returnsDeleted: true,

  prepareCreate: withoutGatedFields,
  prepareUpdate: withoutGatedFields,
  validate: ({ spec }) => sliceSpec(spec, "spec"),
  validateUpdate,
  generationOf: ({ spec }) => spec,

  fields: { "spec.nodeName": ({ spec }) => spec.nodeName ?? "", "spec.driver": ({ spec }) => spec.driver },
  columns: [
    column("Node", ({ spec }) => spec.nodeName ?? ""),
    column("Driver", ({ spec }) => spec.driver),
    column("Pool", ({ spec }) => spec.pool.name),
    age,
  ],
});
