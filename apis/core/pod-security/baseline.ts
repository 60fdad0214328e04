import type { Container } from "../../generated/core.v1.ts";
import { type Check, containersWhere, contextsWhere, type Subject } from "./subject.ts";

const DEFAULT_CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(
    " ",
  );
const SELINUX_TYPES = ["container_t", "container_init_t", "container_kvm_t"];

/** Each with the minor version from which it counts as safe. */
const SAFE_SYSCTLS = new Map([
  ["kernel.shm_rmid_forced", 0],
  ["net.ipv4.ip_local_port_range", 0],
  ["net.ipv4.tcp_syncookies", 0],
  ["net.ipv4.ping_group_range", 0],
  ["net.ipv4.ip_unprivileged_port_start", 0],
  ["net.ipv4.ip_local_reserved_ports", 27],
  ["net.ipv4.tcp_keepalive_time", 29],
  ["net.ipv4.tcp_fin_timeout", 29],
  ["net.ipv4.tcp_keepalive_intvl", 29],
  ["net.ipv4.tcp_keepalive_probes", 29],
  ["net.ipv4.tcp_rmem", 32],
  ["net.ipv4.tcp_wmem", 32],
]);

export function isConfining(profile: { type: string } | undefined): boolean {
  return profile?.type === "RuntimeDefault" || profile?.type === "Localhost";
}

function annotationsWhere({ annotations }: Subject, key: RegExp, allowed: RegExp): string[] {
  return Object.entries(annotations)
    .filter(([name, value]) => key.test(name) && !allowed.test(value))
    .map(([name, value]) => `annotation ${name}=${JSON.stringify(value)}`);
}

function namesHost({ livenessProbe, readinessProbe, startupProbe, lifecycle }: Container): boolean {
  return [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop].some(
    (handler) => handler?.httpGet?.host || handler?.tcpSocket?.host,
  );
}

/** What the Pod Security Standards' baseline level forbids. */
export const BASELINE: readonly Check[] = [
  {
    name: "forbidden AppArmor profile",
    faults: (pod) => [
      ...contextsWhere(
        pod,
        ({ appArmorProfile }) => appArmorProfile && !isConfining(appArmorProfile),
        "must not be unconfined by AppArmor",
      ),
      ...annotationsWhere(
        pod,
        /^container\.apparmor\.security\.beta\.kubernetes\.io\//,
        /^$|^runtime\/default$|^localhost\//,
      ),
    ],
  },
  {
    name: "non-default capabilities",
    faults: (pod) =>
      containersWhere(
        pod,
        ({ securityContext }) =>
          securityContext?.capabilities?.add?.some((name) => !DEFAULT_CAPABILITIES.includes(name)),
        "must include only default capabilities in securityContext.capabilities.add",
      ),
  },
  {
    name: "host namespaces",
    faults: ({ spec }) =>
      (["hostNetwork", "hostPID", "hostIPC"] as const).filter((field) => spec[field]).map((field) => `${field}=true`),
  },
  {
    name: "hostPath volumes",
    faults: ({ spec }) =>
      (spec.volumes ?? []).filter(({ hostPath }) => hostPath).map(({ name }) => `volume ${JSON.stringify(name)}`),
  },
  {
    name: "hostPort",
    faults: (pod) =>
      containersWhere(pod, ({ ports }) => ports?.some(({ hostPort }) => hostPort), "must not use a hostPort"),
  },
  {
    name: "probe or lifecycle host",
    since: 34,
    faults: (pod) => containersWhere(pod, namesHost, "must not set a host in a probe or lifecycle handler"),
  },
  {
    name: "privileged",
    faults: (pod) =>
      containersWhere(
        pod,
        ({ securityContext }) => securityContext?.privileged,
        "must not set securityContext.privileged=true",
      ),
  },
  {
    name: "procMount",
    faults: (pod) =>
      containersWhere(
        pod,
        ({ securityContext }) => (securityContext?.procMount ?? "Default") !== "Default",
        'must not set securityContext.procMount to anything but "Default"',
      ),
  },
  {
    name: "seLinuxOptions",
    faults: (pod) => {
      const types = pod.minor >= 31 ? [...SELINUX_TYPES, "container_engine_t"] : SELINUX_TYPES;
      return contextsWhere(
        pod,
        ({ seLinuxOptions: { type, user, role } = {} }) => user || role || (type && !types.includes(type)),
        "set forbidden securityContext.seLinuxOptions",
      );
    },
  },
  {
    name: "seccompProfile",
    faults: (pod) =>
      pod.minor < 19
        ? annotationsWhere(
            pod,
            /^(container\.)?seccomp\.security\.alpha\.kubernetes\.io\//,
            /^(runtime|docker)\/default$|^localhost\//,
          )
        : contextsWhere(
            pod,
            ({ seccompProfile }) => seccompProfile && !isConfining(seccompProfile),
            'must not set securityContext.seccompProfile.type to "Unconfined"',
          ),
  },
  {
    name: "forbidden sysctls",
    faults: ({ spec, minor }) =>
      (spec.securityContext?.sysctls ?? [])
        .map(({ name }) => name)
        .filter((name) => !(minor >= (SAFE_SYSCTLS.get(name) ?? Number.NaN))),
  },
  {
    name: "hostProcess",
    faults: (pod) =>
      contextsWhere(
        pod,
        ({ windowsOptions }) => windowsOptions?.hostProcess,
        "must not set securityContext.windowsOptions.hostProcess=true",
      ),
  },
];
