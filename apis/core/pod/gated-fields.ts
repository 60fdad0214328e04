import type { Container, Lifecycle, PodSpec, PodTemplateSpec, Volume } from "../../generated/core.v1.ts";
import { mapContainers } from "./containers.ts";

function lifecycleWithout(lifecycle: Lifecycle | undefined): Lifecycle | undefined {
  if (lifecycle?.stopSignal === undefined) return lifecycle;
  const { postStart, preStop } = lifecycle;
  return postStart || preStop ? { postStart, preStop } : undefined;
}

function containerWithout<T extends Container>(container: T): T {
  return {
    ...container,
    restartPolicyRules: undefined,
    lifecycle: lifecycleWithout(container.lifecycle),
    env: container.env?.map((entry) =>
      entry.valueFrom?.fileKeyRef ? { ...entry, valueFrom: { ...entry.valueFrom, fileKeyRef: undefined } } : entry,
    ),
  };
}

function volumeWithout({ image: _image, projected, ...volume }: Volume): Volume {
  const sources = projected?.sources?.map(({ clusterTrustBundle: _bundle, podCertificate: _cert, ...rest }) => rest);
  return { ...volume, projected: projected && { ...projected, sources: sources ?? null } };
}

/** Drops the fields whose feature gates are off by default in Kubernetes 1.34. */
export function withoutGatedFields(spec: PodSpec): PodSpec {
  return {
    ...mapContainers(spec, containerWithout),
    volumes: spec.volumes?.map(volumeWithout),
    hostnameOverride: undefined,
  };
}

export function withoutGatedTemplateFields<T extends { template?: PodTemplateSpec }>(holder: T): T {
  const { template } = holder;
  return template ? { ...holder, template: { ...template, spec: withoutGatedFields(template.spec) } } : holder;
}
