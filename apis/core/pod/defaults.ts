import type {
  Container,
  DownwardAPIProjection,
  HTTPGetAction,
  ObjectFieldSelector,
  PodSpec,
  PodTemplateSpec,
  Probe,
  ResourceRequirements,
  Volume,
  VolumeProjection,
} from "../../generated/core.v1.ts";
import { withClaimSpecDefaults } from "../storage/claim-spec.ts";
import { withoutRetiredAnnotations } from "./annotations.ts";
import { mapContainers } from "./containers.ts";
import { withDiskDefaults } from "./disk-volumes.ts";
import { parseImage } from "./image.ts";
import { roundedToMilli } from "./resource-list.ts";

const FILE_MODE = 0o644;

function withFieldVersion<T extends { fieldRef?: ObjectFieldSelector }>(source: T): T {
  return source.fieldRef ? { ...source, fieldRef: { apiVersion: "v1", ...source.fieldRef } } : source;
}

function withItemVersions<T extends DownwardAPIProjection>(source: T): T {
  return { ...source, items: source.items?.map(withFieldVersion) };
}

function withHandlerDefaults<T extends { httpGet?: HTTPGetAction }>(handler: T | undefined): T | undefined {
  return handler?.httpGet ? { ...handler, httpGet: { path: "/", scheme: "HTTP", ...handler.httpGet } } : handler;
}

function withProbeDefaults(probe: Probe | undefined): Probe | undefined {
  if (!probe) return undefined;
  return {
    timeoutSeconds: 1,
    periodSeconds: 10,
    successThreshold: 1,
    failureThreshold: 3,
    ...withHandlerDefaults(probe),
    grpc: probe.grpc && { ...probe.grpc, service: probe.grpc.service ?? "" },
  };
}

export function withRoundedResources(resources: ResourceRequirements): ResourceRequirements {
  return { ...resources, limits: roundedToMilli(resources.limits), requests: roundedToMilli(resources.requests) };
}

function pullPolicyOf(image: string | undefined): string {
  const reference = parseImage(image ?? "");
  const isLatest = reference && (reference.tag ?? (reference.view ? "" : "latest")) === "latest";
  return isLatest ? "Always" : "IfNotPresent";
}

function withContainerDefaults<T extends Container>(container: T): T {
  const { lifecycle } = container;
  return {
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
    ...container,
    imagePullPolicy: container.imagePullPolicy ?? pullPolicyOf(container.image),
    ports: container.ports?.map((port) => ({ protocol: "TCP", ...port })),
    env: container.env?.map((entry) =>
      entry.valueFrom ? { ...entry, valueFrom: withFieldVersion(entry.valueFrom) } : entry,
    ),
    resources: withRoundedResources(container.resources),
    livenessProbe: withProbeDefaults(container.livenessProbe),
    readinessProbe: withProbeDefaults(container.readinessProbe),
    startupProbe: withProbeDefaults(container.startupProbe),
    lifecycle: lifecycle && {
      ...lifecycle,
      postStart: withHandlerDefaults(lifecycle.postStart),
      preStop: withHandlerDefaults(lifecycle.preStop),
    },
  };
}

function withProjectionDefaults(source: VolumeProjection): VolumeProjection {
  return {
    ...source,
    downwardAPI: source.downwardAPI && withItemVersions(source.downwardAPI),
    serviceAccountToken: source.serviceAccountToken && { expirationSeconds: 3600, ...source.serviceAccountToken },
  };
}

function withVolumeDefaults(volume: Volume): Volume {
  const { name, ...sources } = volume;
  if (!Object.values(sources).some(Boolean)) return { name, emptyDir: {} };
  const { secret, configMap, downwardAPI, projected, ephemeral } = sources;
  const claim = ephemeral?.volumeClaimTemplate;
  return {
    ...withDiskDefaults(volume),
    secret: secret && { defaultMode: FILE_MODE, ...secret },
    configMap: configMap && { defaultMode: FILE_MODE, ...configMap },
    downwardAPI: downwardAPI && { defaultMode: FILE_MODE, ...withItemVersions(downwardAPI) },
    projected: projected && {
      defaultMode: FILE_MODE,
      ...projected,
      sources: projected.sources?.map(withProjectionDefaults) ?? null,
    },
    ephemeral: claim ? { volumeClaimTemplate: { ...claim, spec: withClaimSpecDefaults(claim.spec) } } : ephemeral,
  };
}

export function withPodSpecDefaults(spec: PodSpec): PodSpec {
  const account = spec.serviceAccountName || spec.serviceAccount;
  return {
    dnsPolicy: "ClusterFirst",
    restartPolicy: "Always",
    schedulerName: "default-scheduler",
    securityContext: {},
    terminationGracePeriodSeconds: 30,
    ...mapContainers(spec, withContainerDefaults),
    serviceAccountName: account,
    serviceAccount: account,
    volumes: spec.volumes?.map(withVolumeDefaults),
    overhead: roundedToMilli(spec.overhead),
    resources: spec.resources && withRoundedResources(spec.resources),
  };
}

export function withTemplateDefaults(template: PodTemplateSpec): PodTemplateSpec {
  return { metadata: withoutRetiredAnnotations(template.metadata), spec: withPodSpecDefaults(template.spec) };
}
