import { disallowed, type FieldErrors, invalid } from "../../../machinery/field-errors.ts";
import type { PodSpec } from "../../generated/core.v1.ts";
import { isSet } from "../../shared/combinators.ts";
import { containersOf } from "./containers.ts";
import { validateHostNetworkPorts } from "./ports.ts";

const LINUX_ONLY = ["appArmorProfile", "seLinuxOptions", "seccompProfile", "runAsUser", "runAsGroup"] as const;
const LINUX_ONLY_IN_POD = [
  ...LINUX_ONLY,
  "fsGroup",
  "fsGroupChangePolicy",
  "sysctls",
  "supplementalGroups",
  "supplementalGroupsPolicy",
  "seLinuxChangePolicy",
] as const;
const LINUX_ONLY_IN_CONTAINER = [
  ...LINUX_ONLY,
  "capabilities",
  "readOnlyRootFilesystem",
  "privileged",
  "allowPrivilegeEscalation",
  "procMount",
] as const;

function* refuseAll<T>(
  object: T | undefined,
  keys: readonly (keyof T & string)[],
  field: string,
  os: string,
): FieldErrors {
  for (const key of keys)
    if (object?.[key] !== undefined) yield disallowed(`${field}.${key}`, `cannot be set for a ${os} pod`);
}

function* validateOs(spec: PodSpec, field: string): FieldErrors {
  const os = spec.os?.name;
  if (os !== "linux" && os !== "windows") return;
  const isLinux = os === "linux";
  if (!isLinux)
    yield* refuseAll(spec, ["hostUsers", "hostPID", "hostIPC", "shareProcessNamespace", "resources"], field, os);
  yield* refuseAll(
    spec.securityContext,
    isLinux ? ["windowsOptions"] : LINUX_ONLY_IN_POD,
    `${field}.securityContext`,
    os,
  );
  for (const [{ securityContext }, at] of containersOf(spec, field)) {
    yield* refuseAll(
      securityContext,
      isLinux ? ["windowsOptions"] : LINUX_ONLY_IN_CONTAINER,
      `${at}.securityContext`,
      os,
    );
  }
}

function* validateUserNamespace(spec: PodSpec, field: string): FieldErrors {
  const isOwn = spec.hostUsers === false;
  for (const [key, shown] of [
    ["hostNetwork", "hostNetwork"],
    ["hostPID", "HostPID"],
    ["hostIPC", "HostIPC"],
  ] as const) {
    if (isOwn && spec[key]) yield disallowed(`${field}.${shown}`, "when `hostUsers` is false");
  }
  for (const [{ securityContext, volumeDevices }, at] of containersOf(spec, field)) {
    if (isOwn && isSet(volumeDevices)) yield disallowed(`${at}.volumeDevices`, "when `hostUsers` is false");
    if (!isOwn && securityContext?.procMount === "Unmasked") {
      yield invalid(`${at}.securityContext.procMount`, "Unmasked", "`hostUsers` must be false to use `Unmasked`");
    }
  }
}

function* validateHostProcess(spec: PodSpec, field: string): FieldErrors {
  const ofPod = spec.securityContext?.windowsOptions?.hostProcess;
  const modes = new Set<boolean>();
  for (const [{ securityContext }, at] of containersOf(spec, field)) {
    const ofContainer = securityContext?.windowsOptions?.hostProcess;
    if (ofPod !== undefined && ofContainer === !ofPod) {
      const detail = `pod hostProcess value must be identical if both are specified, was ${ofPod}`;
      yield invalid(`${at}.securityContext.windowsOptions.hostProcess`, ofContainer, detail);
    }
    modes.add(ofContainer ?? ofPod ?? false);
  }
  if (!modes.has(true)) return;
  if (modes.has(false))
    yield invalid(
      field,
      "",
      "If pod contains any hostProcess containers then all containers must be HostProcess containers",
    );
  if (!spec.hostNetwork)
    yield invalid(`${field}.hostNetwork`, false, "hostNetwork must be true if pod contains any hostProcess containers");
}

const SYSCTL_NAMESPACES = [
  ["hostNetwork", /^net[./]/],
  ["hostIPC", /^(?:kernel[./](?:sem|shm(?:all|max|mni|_rmid_forced)?|msg(?:max|mnb|mni)?)$|fs[./]mqueue[./])/],
] as const;

/** A sysctl set in a namespace of the host would change the host. */
function* validateSysctlScope(spec: PodSpec, field: string): FieldErrors {
  for (const [i, { name }] of (spec.securityContext?.sysctls ?? []).entries()) {
    for (const [key, pattern] of SYSCTL_NAMESPACES) {
      if (spec[key] && pattern.test(name))
        yield invalid(
          `${field}.securityContext.sysctls[${i}].name`,
          name,
          `may not be specified when '${key}' is true`,
        );
    }
  }
}

/** What a pod may ask of its node's operating system and namespaces. */
export function* validateHostUse(spec: PodSpec, field: string): FieldErrors {
  if (spec.hostNetwork) yield* validateHostNetworkPorts(spec.containers ?? [], `${field}.containers`);
  if (spec.hostPID && spec.shareProcessNamespace) {
    yield invalid(
      `${field}.securityContext.shareProcessNamespace`,
      true,
      "ShareProcessNamespace and HostPID cannot both be enabled",
    );
  }
  yield* validateSysctlScope(spec, field);
  yield* validateOs(spec, field);
  yield* validateUserNamespace(spec, field);
  yield* validateHostProcess(spec, field);
}
