import { disallowed, type FieldErrors, invalid } from "../../../machinery/field-errors.ts";
import type { ObjectMeta } from "../../../machinery/generated/meta.v1.ts";
import { isObject, own } from "../../../machinery/json.ts";
import type { AppArmorProfile, Pod, PodSpec, SeccompProfile, Toleration } from "../../generated/core.v1.ts";
import { each } from "../../shared/combinators.ts";
import { containersOf } from "./containers.ts";
import { descendingPath } from "./paths.ts";
import { validateToleration } from "./scheduling.ts";

type Annotations = Readonly<Record<string, string>>;

export const MIRROR = "kubernetes.io/config.mirror";
export const POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod";
export const CONTAINER_SECCOMP = "container.seccomp.security.alpha.kubernetes.io/";
export const CONTAINER_APPARMOR = "container.apparmor.security.beta.kubernetes.io/";
const TOLERATIONS = "scheduler.alpha.kubernetes.io/tolerations";
const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";
const LOCAL = "localhost/";

const INIT_CONTAINERS = /^pod\.(?:alpha|beta)\.kubernetes\.io\/init-container(?:s|-statuses)$/;

/** Init containers were once declared in annotations, which an old kubelet would still obey. */
export function withoutRetiredAnnotations(metadata: ObjectMeta): ObjectMeta {
  const entries = Object.entries(metadata.annotations ?? {});
  const kept = entries.filter(([key]) => !INIT_CONTAINERS.test(key));
  return kept.length === entries.length ? metadata : { ...metadata, annotations: Object.fromEntries(kept) };
}

/** What an AppArmor or seccomp annotation says, in the form of the field that replaced it. */
export function profileOf(annotation: string | undefined): AppArmorProfile | undefined {
  if (annotation === "unconfined") return { type: "Unconfined" };
  if (annotation === "runtime/default") return { type: "RuntimeDefault" };
  return annotation?.startsWith(LOCAL)
    ? { type: "Localhost", localhostProfile: annotation.slice(LOCAL.length) }
    : undefined;
}

function seccompProfileOf(annotation: string): SeccompProfile | undefined {
  return profileOf(annotation === "docker/default" ? "runtime/default" : annotation);
}

function isToleration(value: unknown): value is Toleration {
  if (!isObject(value)) return false;
  const { key, operator, value: text, effect, tolerationSeconds = 0 } = value;
  return (
    Number.isInteger(tolerationSeconds) &&
    [key, operator, text, effect].every((part) => typeof (part ?? "") === "string")
  );
}

function parseTolerations(text: string): Toleration[] | undefined {
  try {
    const list: unknown = JSON.parse(text) ?? [];
    return Array.isArray(list) && list.every(isToleration) ? list : undefined;
  } catch {
    return undefined;
  }
}

function* validateTolerations(text: string, field: string): FieldErrors {
  const tolerations = parseTolerations(text);
  if (tolerations) yield* each(validateToleration)(tolerations, `${field}.${TOLERATIONS}`);
  else yield invalid(field, TOLERATIONS, "must be a JSON list of tolerations");
}

function isInt32(text: string): boolean {
  return /^(0|-\d{1,10}|[1-9]\d{0,9})$/.test(text) && (Number(text) | 0) === Number(text);
}

/** The annotations to which Kubernetes gives a meaning on pods. */
export function* validatePodAnnotations(
  annotations: Annotations | undefined,
  spec: PodSpec,
  field: string,
): FieldErrors {
  if (!annotations) return;
  const containers = new Set(Array.from(containersOf(spec), ([{ name }]) => name));
  for (const [key, value] of Object.entries(annotations)) {
    const at = `${field}[${key}]`;
    if (key === MIRROR && !spec.nodeName)
      yield invalid(at, value, "must set spec.nodeName if mirror pod annotation is set");
    if (key === TOLERATIONS && value) yield* validateTolerations(value, field);
    if (key === DELETION_COST && !isInt32(value)) yield invalid(at, value, "must be a 32bit integer");
    if (key === POD_SECCOMP || key.startsWith(CONTAINER_SECCOMP)) {
      const profile = seccompProfileOf(value);
      if (profile) yield* descendingPath(profile.localhostProfile ?? "", `${field}.${key}`);
      else yield invalid(`${field}.${key}`, value, "must be a valid seccomp profile");
    }
    if (!key.startsWith(CONTAINER_APPARMOR)) continue;
    const container = key.slice(CONTAINER_APPARMOR.length);
    if (!containers.has(container)) yield invalid(at, container, "container not found");
    if (value && !profileOf(value)) yield invalid(at, value, `invalid AppArmor profile name: "${value}"`);
  }
}

function* validateSame(
  profile: SeccompProfile | undefined,
  annotated: SeccompProfile | undefined,
  noun: string,
  field: string,
): FieldErrors {
  if (!profile || !["Localhost", "RuntimeDefault", "Unconfined"].includes(profile.type)) return;
  if (profile.type !== annotated?.type)
    yield disallowed(`${field}.type`, `${noun} type in annotation and field must match`);
  else if (profile.type === "Localhost" && profile.localhostProfile !== annotated.localhostProfile) {
    yield disallowed(`${field}.localhostProfile`, `${noun} profile in annotation and field must match`);
  }
}

/** Where both a field and its older annotation name a security profile, they name the same. */
export function* validateProfilesAgree(
  annotations: Annotations | undefined,
  spec: PodSpec,
  field: string,
): FieldErrors {
  if (!annotations) return;
  const ofPod = annotations[POD_SECCOMP];
  if (ofPod !== undefined) {
    yield* validateSame(
      spec.securityContext?.seccompProfile,
      seccompProfileOf(ofPod),
      "seccomp",
      `${field}.securityContext.seccompProfile`,
    );
  }
  for (const [{ name, securityContext }, at] of containersOf(spec, field)) {
    const seccomp = own(annotations, CONTAINER_SECCOMP + name);
    const appArmor = own(annotations, CONTAINER_APPARMOR + name);
    if (seccomp !== undefined) {
      yield* validateSame(
        securityContext?.seccompProfile,
        seccompProfileOf(seccomp),
        "seccomp",
        `${at}.securityContext.seccompProfile`,
      );
    }
    if (appArmor !== undefined && spec.os?.name !== "windows") {
      const profile = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
      yield* validateSame(profile, profileOf(appArmor), "apparmor", `${at}.securityContext.appArmorProfile`);
    }
  }
}

/** A mirror pod shows one that a kubelet runs from a file. */
export function isMirror({ metadata }: Pod): boolean {
  return metadata.annotations?.[MIRROR] !== undefined;
}
