import {
  disallowed,
  type FieldErrors,
  invalid,
  oneOf,
  required,
  valueNotFound,
} from "../../../machinery/field-errors.ts";
import type { Container, Volume, VolumeMount } from "../../generated/core.v1.ts";
import { descendingPath } from "./paths.ts";

export type Volumes = ReadonlyMap<string, Volume>;

/** Kubernetes blames the list for these, without an index. */
function* validateMountOptions(mount: VolumeMount, isPrivileged: boolean, field: string): FieldErrors {
  const { subPath, subPathExpr, mountPropagation, recursiveReadOnly } = mount;
  if (subPath) yield* descendingPath(subPath, `${field}.subPath`);
  if (subPathExpr) yield* descendingPath(subPathExpr, `${field}.subPathExpr`);

  yield* oneOf(mountPropagation, ["Bidirectional", "HostToContainer", "None"], `${field}.mountPropagation`);
  if (mountPropagation === "Bidirectional" && !isPrivileged) {
    yield disallowed(
      `${field}.mountPropagation`,
      "Bidirectional mount propagation is available only to privileged containers",
    );
  }

  const at = `${field}.recursiveReadOnly`;
  yield* oneOf(recursiveReadOnly, ["Disabled", "Enabled", "IfPossible"], at);
  if (recursiveReadOnly !== "Enabled" && recursiveReadOnly !== "IfPossible") return;
  if (!mount.readOnly) yield disallowed(at, "may only be specified when readOnly is true");
  if ((mountPropagation ?? "None") !== "None")
    yield disallowed(at, "may only be specified when mountPropagation is None or not specified");
}

export function* validateMounts(container: Container, volumes: Volumes, field: string): FieldErrors {
  const { volumeMounts = [], volumeDevices = [] } = container;
  const deviceNames = new Set(volumeDevices.map(({ name }) => name));
  const devicePaths = new Set(volumeDevices.map(({ devicePath }) => devicePath));
  const paths = new Set<string>();
  for (const [i, mount] of volumeMounts.entries()) {
    const { name, mountPath } = mount;
    const at = `${field}.volumeMounts[${i}]`;
    if (!name) yield required(`${at}.name`);
    if (!volumes.has(name)) yield valueNotFound(`${at}.name`, name);
    if (deviceNames.has(name)) yield invalid(`${at}.name`, name, "must not already exist in volumeDevices");
    if (!mountPath) yield required(`${at}.mountPath`);
    if (paths.has(mountPath)) yield invalid(`${at}.mountPath`, mountPath, "must be unique");
    if (devicePaths.has(mountPath))
      yield invalid(`${at}.mountPath`, mountPath, "must not already exist as a path in volumeDevices");
    paths.add(mountPath);
    if (mount.subPath && mount.subPathExpr)
      yield invalid(`${at}.subPathExpr`, mount.subPathExpr, "subPathExpr and subPath are mutually exclusive");
    yield* validateMountOptions(mount, container.securityContext?.privileged === true, `${field}.volumeMounts`);
  }
}

export function* validateDevices(
  { volumeDevices, volumeMounts = [] }: Container,
  volumes: Volumes,
  field: string,
): FieldErrors {
  if (!volumeDevices) return;
  const mountNames = new Set(volumeMounts.map(({ name }) => name));
  const mountPaths = new Set(volumeMounts.map(({ mountPath }) => mountPath));
  const names = new Set<string>();
  const paths = new Set<string>();
  for (const [i, { name, devicePath }] of volumeDevices.entries()) {
    const atName = `${field}.volumeDevices[${i}].name`;
    const volume = volumes.get(name);
    if (!name) yield required(atName);
    if (names.has(name)) yield invalid(atName, name, "must be unique");
    if (!volume) yield valueNotFound(atName, name);
    else if (!volume.persistentVolumeClaim && !volume.ephemeral) {
      yield invalid(
        atName,
        name,
        "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode",
      );
    }
    if (mountNames.has(name)) yield invalid(atName, name, "must not already exist in volumeMounts");
    names.add(name);

    const atPath = `${field}.volumeDevices[${i}].devicePath`;
    if (!devicePath) yield required(atPath);
    if (paths.has(devicePath)) yield invalid(atPath, devicePath, "must be unique");
    if (devicePath.split("/").includes("..")) yield invalid(atPath, devicePath, "can not contain backsteps ('..')");
    if (mountPaths.has(devicePath))
      yield invalid(atPath, devicePath, "must not already exist as a path in volumeMounts");
    paths.add(devicePath);
  }
}
