import { disallowed, type FieldErrors, invalid, matches, oneOf, required } from "../../../machinery/field-errors.ts";
import { validateAnnotations, validateLabels } from "../../../machinery/metadata.ts";
import { dnsLabel, dnsSubdomain, qualifiedName } from "../../../machinery/names.ts";
import type { PodResourceClaim, PodSchedulingGate, PodSpec, PodTemplateSpec } from "../../generated/core.v1.ts";
import { all, among, between, distinct, each, filled, shape, text } from "../../shared/combinators.ts";
import { affinity } from "./affinity.ts";
import { validatePodAnnotations, validateProfilesAgree } from "./annotations.ts";
import { dnsConfig, hostAlias, validateOwnResolver } from "./dns.ts";
import { validateHostUse } from "./host.ts";
import { validatePodResources, validateRequirements } from "./resources.ts";
import { validateToleration, validateTopologySpread } from "./scheduling.ts";
import { podSecurity } from "./security.ts";
import { validateContainers } from "./validate-containers.ts";
import { judgeVolumes } from "./volumes.ts";

const subdomain = text(dnsSubdomain);

const resourceClaim = shape<PodResourceClaim>(
  { name: filled(text(dnsLabel)), resourceClaimName: subdomain, resourceClaimTemplateName: subdomain },
  function* (claim, field) {
    if ((claim.resourceClaimName === undefined) === (claim.resourceClaimTemplateName === undefined)) {
      yield invalid(field, claim, "must specify exactly one of: `resourceClaimName`, `resourceClaimTemplateName`");
    }
  },
);

const settings = shape<PodSpec>(
  {
    restartPolicy: among("Always", "OnFailure", "Never"),
    dnsPolicy: among("ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"),
    dnsConfig,
    hostAliases: each(hostAlias),
    hostname: text(dnsLabel),
    subdomain: text(dnsLabel),
    serviceAccountName: subdomain,
    securityContext: podSecurity,
    os: (os, field) => (os.name ? oneOf(os.name, ["linux", "windows"], field) : [required(`${field}.name`)]),
    activeDeadlineSeconds: between(1, 2 ** 31 - 1),
    runtimeClassName: subdomain,
    overhead: (limits, field) => validateRequirements({ limits }, field),
    resourceClaims: all<PodResourceClaim[]>(
      each(resourceClaim),
      distinct(({ name }) => name || undefined, ".name"),
    ),
    readinessGates: each(shape({ conditionType: text(qualifiedName) })),

    nodeName: subdomain,
    nodeSelector: validateLabels,
    affinity,
    tolerations: each(validateToleration),
    topologySpreadConstraints: validateTopologySpread,
    priorityClassName: subdomain,
    preemptionPolicy: filled(among("PreemptLowerPriority", "Never")),
    schedulingGates: all<PodSchedulingGate[]>(
      each(({ name }, field) => matches(name, qualifiedName, field)),
      distinct(({ name }) => name),
    ),
  },
  validateOwnResolver,
  validateHostUse,
);

/** A template has no `podName`. */
export function* validatePodSpec(spec: PodSpec, podName: string | undefined, field: string): FieldErrors {
  const { errors, sound } = judgeVolumes(spec.volumes ?? [], podName, `${field}.volumes`);
  yield* errors;
  yield* validateContainers(spec, sound, field);
  yield* validatePodResources(spec, `${field}.resources`);
  yield* settings(spec, field);
}

export function* validateTemplate({ metadata, spec }: PodTemplateSpec, field: string): FieldErrors {
  yield* validateLabels(metadata.labels, `${field}.labels`);
  yield* validateAnnotations(metadata.annotations, `${field}.annotations`);
  yield* validatePodAnnotations(metadata.annotations, spec, `${field}.annotations`);
  yield* validatePodSpec(spec, undefined, `${field}.spec`);
  yield* validateProfilesAgree(metadata.annotations, spec, `${field}.spec`);
  if (spec.ephemeralContainers)
    yield disallowed(`${field}.spec.ephemeralContainers`, "ephemeral containers not allowed in pod template");
}
