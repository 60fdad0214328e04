import { duplicate, type FieldErrors, invalid, required, valueNotFound } from "../../../machinery/field-errors.ts";
import { dnsLabel } from "../../../machinery/names.ts";
import type { Container, ContainerResizePolicy, EphemeralContainer, PodSpec } from "../../generated/core.v1.ts";
import { requiredOneOf } from "../../shared/checks.ts";
import { all, among, distinct, each, filled, needs, refused, shape, text } from "../../shared/combinators.ts";
import { isSidecar } from "./containers.ts";
import { envFromSource, envVar } from "./env.ts";
import { type Volumes, validateDevices, validateMounts } from "./mounts.ts";
import { containerPorts, validateHostPorts } from "./ports.ts";
import { probes, validateLifecycle } from "./probes.ts";
import { validateClaimUses, validateRequirements } from "./resources.ts";
import { containerSecurity } from "./security.ts";

const resizePolicies = all<ContainerResizePolicy[]>(
  distinct(({ resourceName }) => resourceName),
  function* (policies, field) {
    for (const { resourceName, restartPolicy } of policies) {
      yield* requiredOneOf(resourceName, ["cpu", "memory"], field);
      yield* requiredOneOf(restartPolicy, ["NotRequired", "RestartContainer"], field);
    }
  },
);

const anyContainer = shape<Container>(
  {
    name: filled(text(dnsLabel)),
    terminationMessagePolicy: among("File", "FallbackToLogsOnError"),
    ports: containerPorts,
    env: each(envVar),
    envFrom: each(envFromSource),
    imagePullPolicy: among("Always", "IfNotPresent", "Never"),
    resources: validateRequirements,
    resizePolicy: resizePolicies,
    securityContext: containerSecurity,
  },
  needs("image"),
);

const notInInit = refused("may not be set for init containers without restartPolicy=Always");
const oneShotContainer = shape<Container>({
  lifecycle: notInInit,
  livenessProbe: notInInit,
  readinessProbe: notInInit,
  startupProbe: notInInit,
});

const notInEphemeral = refused("cannot be set for an Ephemeral Container");
const ephemeralContainer = shape<EphemeralContainer>({
  ports: notInEphemeral,
  resources: (resources, field) => (Object.values(resources).some(Boolean) ? notInEphemeral(resources, field) : []),
  resizePolicy: notInEphemeral,

  livenessProbe: notInEphemeral,
  readinessProbe: notInEphemeral,
  startupProbe: notInEphemeral,
  lifecycle: notInEphemeral,
  volumeMounts: each(shape({ subPath: notInEphemeral, subPathExpr: notInEphemeral })),
});

export function* validateContainers(spec: PodSpec, volumes: Volumes, field: string): FieldErrors {
  const claims = new Set(spec.resourceClaims?.map(({ name }) => name));
  const names = new Set<string>();

  function* validateAny(container: Container, at: string): FieldErrors {
    yield* anyContainer(container, at);
    yield* validateMounts(container, volumes, at);
    yield* validateDevices(container, volumes, at);
    yield* validateClaimUses(container.resources.claims, claims, `${at}.resources.claims`);
    for (const { restartPolicy } of spec.restartPolicy === "Never" ? (container.resizePolicy ?? []) : []) {
      if (restartPolicy !== "NotRequired")
        yield invalid(`${at}.resizePolicy`, restartPolicy, "must be 'NotRequired' when `restartPolicy` is 'Never'");
    }
    if (names.has(container.name)) yield duplicate(`${at}.name`, container.name);
    names.add(container.name);
  }

  function* validateLongRunning(container: Container, at: string): FieldErrors {
    yield* probes(container, at);
    yield* validateLifecycle(container, spec.terminationGracePeriodSeconds ?? 0, at);
  }

  if (!spec.containers?.length) yield required(`${field}.containers`);
  for (const [i, container] of (spec.containers ?? []).entries()) {
    const at = `${field}.containers[${i}]`;
    yield* validateAny(container, at);
    yield* validateLongRunning(container, at);
  }
  yield* validateHostPorts(spec.containers ?? [], `${field}.containers`);

  for (const [i, container] of (spec.initContainers ?? []).entries()) {
    const at = `${field}.initContainers[${i}]`;
    yield* validateAny(container, at);
    yield* isSidecar(container) ? validateLongRunning(container, at) : oneShotContainer(container, at);
    yield* validateHostPorts([container], `${field}.initContainers`);
  }

  if (!spec.ephemeralContainers) return;
  const targets = new Set(names);
  for (const [i, container] of spec.ephemeralContainers.entries()) {
    const at = `${field}.ephemeralContainers[${i}]`;
    const target = container.targetContainerName;
    yield* validateAny(container, at);
    yield* ephemeralContainer(container, at);
    if (target && !targets.has(target)) yield valueNotFound(`${at}.targetContainerName`, target);
  }
}
