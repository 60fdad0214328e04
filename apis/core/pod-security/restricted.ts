import { isConfining } from "./baseline.ts";
import { type Check, containersWhere, contextsWhere, type Subject } from "./subject.ts";

const VOLUME_KEYS =
  "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret".split(" ");

/** Since 1.25, settings that only Linux has are not asked of a Windows pod. */
function onLinux(faults: Check["faults"]): Check["faults"] {
  return (pod: Subject) => (pod.minor >= 25 && pod.spec.os?.name === "windows" ? [] : faults(pod));
}

/** What the restricted level demands on top of the baseline. */
export const RESTRICTED: readonly Check[] = [
  {
    name: "allowPrivilegeEscalation != false",
    since: 8,
    faults: onLinux((pod) =>
      containersWhere(
        pod,
        ({ securityContext }) => securityContext?.allowPrivilegeEscalation !== false,
        "must set securityContext.allowPrivilegeEscalation=false",
      ),
    ),
  },
  {
    name: "unrestricted capabilities",
    since: 22,
    replaces: "non-default capabilities",
    faults: onLinux((pod) => [
      ...containersWhere(
        pod,
        ({ securityContext }) => !securityContext?.capabilities?.drop?.includes("ALL"),
        'must set securityContext.capabilities.drop=["ALL"]',
      ),
      ...containersWhere(
        pod,
        ({ securityContext }) => securityContext?.capabilities?.add?.some((name) => name !== "NET_BIND_SERVICE"),
        'must include only "NET_BIND_SERVICE" in securityContext.capabilities.add',
      ),
    ]),
  },
  {
    name: "restricted volume types",
    replaces: "hostPath volumes",
    faults: ({ spec }) =>
      (spec.volumes ?? []).flatMap((volume) =>
        Object.keys(volume)
          .filter((key) => !VOLUME_KEYS.includes(key))
          .map((key) => `volume ${JSON.stringify(volume.name)} uses restricted volume type "${key}"`),
      ),
  },
  {
    name: "runAsNonRoot != true",
    faults: (pod) => [
      ...contextsWhere(
        pod,
        ({ runAsNonRoot }) => runAsNonRoot === false,
        "must not set securityContext.runAsNonRoot=false",
      ),
      ...containersWhere(
        pod,
        ({ securityContext }) =>
          (securityContext?.runAsNonRoot ?? pod.spec.securityContext?.runAsNonRoot) === undefined,
        "or the pod must set securityContext.runAsNonRoot=true",
      ),
    ],
  },
  {
    name: "runAsUser=0",
    since: 23,
    faults: (pod) => contextsWhere(pod, ({ runAsUser }) => runAsUser === 0, "must not set runAsUser=0"),
  },
  {
    name: "seccompProfile",
    since: 19,
    replaces: "seccompProfile",
    faults: onLinux((pod) => [
      ...contextsWhere(
        pod,
        ({ seccompProfile }) => seccompProfile && !isConfining(seccompProfile),
        'must not set securityContext.seccompProfile.type to "Unconfined"',
      ),
      ...containersWhere(
        pod,
        ({ securityContext }) => !(securityContext?.seccompProfile ?? pod.spec.securityContext?.seccompProfile),
        'or the pod must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"',
      ),
    ]),
  },
];
