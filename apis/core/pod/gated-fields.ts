import type { Container, Lifecycle, PodSpec, PodTemplateSpec, Volume } from "../../generated/core.v1.ts";
import { isSidecar, mapContainers } from "./containers.ts";

function nonEmpty<T>(items: T[] | undefined): T[] | undefined {
  return items?.length ? items : undefined;
}

function lifecycleWithout(lifecycle: Lifecycle | undefined): Lifecycle | undefined {
  if (lifecycle?.stopSignal === undefined) return lifecycle;
  const { postStart, preStop } = lifecycle;
  return postStart || preStop ? { postStart, preStop } : undefined;
}

function containerWithout<T extends Container>(container: T, goneVolumes: ReadonlySet<string>): T {
  return {
    ...container,
    restartPolicy: undefined,
    restartPolicyRules: undefined,
    lifecycle: lifecycleWithout(container.lifecycle),
    env: container.env?.map((entry) =>
      entry.valueFrom?.fileKeyRef ? { ...entry, valueFrom: { ...entry.valueFrom, fileKeyRef: undefined } } : entry,
    ),
    volumeMounts: nonEmpty(container.volumeMounts?.filter(({ name }) => !goneVolumes.has(name))),
  };
}

function volumeWithout({ projected, ...volume }: Volume): Volume {
  const sources = projected?.sources?.map(({ clusterTrustBundle: _bundle, podCertificate: _cert, ...rest }) => rest);
  return { ...volume, projected: projected && { ...projected, sources: sources ?? null } };
}

/** Drops the fields whose feature gates are off by default in Kubernetes 1.34. */
export function withoutGatedFields(spec: PodSpec): PodSpec {
  const images = new Set(spec.volumes?.flatMap(({ name, image }) => (image ? [name] : [])));
  return {
    ...mapContainers(spec, (container) => containerWithout(container, images)),
    initContainers: spec.initContainers?.map((init) => ({
      ...containerWithout(init, images),
      restartPolicy: isSidecar(init) ? "Always" : undefined,
    })),
    volumes: nonEmpty(spec.volumes?.filter(({ image }) => !image).map(volumeWithout)),
    hostnameOverride: undefined,
  };
}

export function withoutGatedTemplateFields<T extends { template?: PodTemplateSpec }>(holder: T): T {
  const { template } = holder;
  return template ? { ...holder, template: { ...template, spec: withoutGatedFields(template.spec) } } : holder;
}
