import { namespaces } from "../../../apis/core/namespaces.ts";
import { containersOf } from "../../../apis/core/pod/containers.ts";
import {
  isStricter,
  LABEL_PREFIX,
  type Mode,
  nameOf,
  type Standard,
  standardOf,
  validateLabels,
  violationsOf,
} from "../../../apis/core/pod-security/standard.ts";
import { pods } from "../../../apis/core/pods.ts";
import type { Pod, PodTemplateSpec } from "../../../apis/generated/core.v1.ts";
import { deepEqual, valueAt } from "../../../machinery/json.ts";
import { type KubeObject, qualified } from "../../../machinery/object.ts";
import { assertValid, forbidden } from "../../../machinery/status.ts";
import { namespaceMetadata } from "../../config/namespaces.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";
import { listRange } from "../../storage/list.ts";
import { rangeOf } from "../../storage/range.ts";
import { Storage } from "../../storage/storage.ts";

const IN_SPEC = ["spec", "template"];
const TEMPLATES = new Map([
  ["podtemplates", ["template"]],
  ["cronjobs.batch", ["spec", "jobTemplate", ...IN_SPEC]],
  ...[
    "replicationcontrollers",
    "replicasets.apps",
    "deployments.apps",
    "statefulsets.apps",
    "daemonsets.apps",
    "jobs.batch",
  ].map((name) => [name, IN_SPEC] as const),
]);
const MAX_CHECKED_PODS = 3000;

/** Only a new container or image makes an update of a running pod worth judging. */
function isNewCode(pod: Pod, previous: Pod | undefined): boolean {
  const images = ({ spec }: Pod): string[] => [...containersOf(spec)].map(([{ name, image }]) => `${name} ${image}`);
  return !previous || !deepEqual(images(pod), images(previous));
}

function judge({ call, namespace, resource, name }: AdmissionRequest, pod: PodTemplateSpec): void {
  const labels = namespaceMetadata(call.cluster.configuration, namespace)?.labels;
  const verdict = (mode: Mode): string | undefined => {
    const standard = standardOf(labels, mode);
    const found = violationsOf(pod, standard).map(({ name: check, details }) => `${check} (${details})`);
    return found.length ? `PodSecurity "${nameOf(standard)}": ${found.join(", ")}` : undefined;
  };
  const [audited, warned] = [verdict("audit"), verdict("warn")];
  if (audited) call.annotate(`${LABEL_PREFIX}audit-violations`, `would violate ${audited}`);
  if (resource === pods) {
    call.annotate(`${LABEL_PREFIX}enforce-policy`, nameOf(standardOf(labels, "enforce")));
    const refused = verdict("enforce");
    if (refused) throw forbidden(resource, name, `violates ${refused}`);
  }
  if (warned) call.warn(`would violate ${warned}`);
}

async function warnOfExisting({ call, name }: AdmissionRequest, standard: Standard): Promise<void> {
  const storage = await Storage.open(call, pods);
  const offenders = new Map<string, string[]>();
  for await (const entries of (
    await listRange(storage, rangeOf(pods, name, {}), { limit: MAX_CHECKED_PODS })
  ).batches()) {
    for (const pod of await storage.codec.decode(entries)) {
      const checks = violationsOf(pod as Pod, standard)
        .map((violation) => violation.name)
        .join(", ");
      if (checks) offenders.set(checks, [...(offenders.get(checks) ?? []), pod.metadata.name ?? ""]);
    }
  }
  if (offenders.size)
    call.warn(`existing pods in namespace "${name}" violate the new PodSecurity enforce level "${nameOf(standard)}"`);
  for (const [checks, [first, ...others]] of offenders) {
    call.warn(
      `${first}${others.length ? ` (and ${others.length} other ${others.length === 1 ? "pod" : "pods"})` : ""}: ${checks}`,
    );
  }
}

function checkNamespace(request: AdmissionRequest, { metadata: { labels } }: KubeObject): Promise<void> | undefined {
  assertValid(namespaces, request.name, validateLabels(labels));
  const enforced = standardOf(labels, "enforce");
  const isTightened = request.previous && isStricter(enforced, standardOf(request.previous.metadata.labels, "enforce"));
  return isTightened ? warnOfExisting(request, enforced) : undefined;
}

/** Holds pods to the level that their namespace's labels name. A workload's template is only warned of. */
export const podSecurity: AdmissionPlugin = {
  name: "PodSecurity",
  validate(request) {
    const { resource, subresource, object, previous } = request;
    if (!object || (subresource && subresource !== "ephemeralcontainers")) return undefined;
    if (resource === namespaces) return checkNamespace(request, object);
    const path = TEMPLATES.get(qualified(resource.plural, resource.group));
    const pod =
      resource === pods
        ? isNewCode(object as Pod, previous as Pod | undefined) && object
        : path && valueAt(object, path);
    if (pod) judge(request, pod as PodTemplateSpec);
    return undefined;
  },
};
