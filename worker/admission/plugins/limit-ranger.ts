import { limitRanges } from "../../../apis/core/limit-ranges.ts";
import { containersOf, mapContainers } from "../../../apis/core/pod/containers.ts";
import { amountOf, podTotals } from "../../../apis/core/pod/resource-list.ts";
import { pods } from "../../../apis/core/pods.ts";
import type {
  LimitRangeItem,
  PersistentVolumeClaim,
  Pod,
  ResourceRequirements,
} from "../../../apis/generated/core.v1.ts";
import { joinFaults } from "../../../machinery/field-errors.ts";
import { own } from "../../../machinery/json.ts";
import { withMetadata } from "../../../machinery/object.ts";
import { compareQuantities, NANOS_PER_UNIT } from "../../../machinery/quantity.ts";
import { forbidden } from "../../../machinery/status.ts";
import { sizeOf } from "../../../machinery/work.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";
import { newPod } from "./new-pod.ts";

/** Every entry of every limit is held against every container, and a default is copied into each. */
const MAX_PAIRS = 25_000;
const MAX_DEFAULT_CHARACTERS = 2 * 1024 * 1024;

/** The limits that bear on a request. Throws if applying them would take more than a request may. */
function limitsOf(request: AdmissionRequest): LimitRangeItem[] {
  const { call, namespace, resource, name } = request;
  const items = call.cluster.configuration
    .table<LimitRangeItem[]>(limitRanges)
    .inNamespace(namespace)
    .flatMap(({ view }) => view);
  const containers = items.length ? demandsOf(request, "Container").length : 0;
  if (containers === 0) return items;
  const { values, characters } = sizeOf(items.filter(({ type }) => type === "Container" || type === "Pod"));
  const pairs = (containers * values) / 2;
  if (pairs > MAX_PAIRS || containers * characters > MAX_DEFAULT_CHARACTERS) {
    const why = `its ${containers} containers times the entries of the namespace's LimitRanges may be at most ${MAX_PAIRS}, or ${MAX_DEFAULT_CHARACTERS} characters`;
    throw forbidden(resource, name, why);
  }
  call.cluster.share.charge(2 * pairs);
  return items;
}

function withDefaults(pod: Pod, item: LimitRangeItem): Pod {
  const byRole = { container: [] as string[], "init container": [] as string[] };
  const spec = mapContainers(pod.spec, (container) => {
    const { requests, limits } = container.resources;
    const role = pod.spec.initContainers?.includes(container) ? "init container" : "container";
    for (const [side, given, defaults] of [
      ["request", requests, item.defaultRequest],
      ["limit", limits, item.default],
    ] as const) {
      const added = Object.keys(defaults ?? {}).filter((name) => !own(given, name));
      if (added.length) byRole[role].push(`${added.join(", ")} ${side} for ${role} ${container.name}`);
    }
    return {
      ...container,
      resources: {
        ...container.resources,
        requests: { ...item.defaultRequest, ...requests },
        limits: { ...item.default, ...limits },
      },
    };
  });
  const notes = Object.values(byRole).flat();
  if (notes.length === 0) return pod;
  return withMetadata(
    { ...pod, spec },
    {
      annotations: {
        ...pod.metadata.annotations,
        "kubernetes.io/limit-ranger": `LimitRanger plugin set: ${notes.join("; ")}`,
      },
    },
  );
}

function* violations(
  { type, min = {}, max = {}, maxLimitRequestRatio = {} }: LimitRangeItem,
  { requests, limits }: ResourceRequirements,
): Generator<string> {
  const isClaim = type === "PersistentVolumeClaim";
  for (const [name, least] of Object.entries(min)) {
    const [request, limit] = [own(requests, name), isClaim ? undefined : own(limits, name)];
    const rule = `minimum ${name} usage per ${type} is ${least}`;
    if (!request) yield `${rule}.  No request is specified`;
    else if (compareQuantities(request, least) < 0) yield `${rule}, but request is ${request}`;
    else if (limit && compareQuantities(limit, least) < 0) yield `${rule}, but limit is ${limit}`;
  }
  for (const [name, most] of Object.entries(max)) {
    const [request, limit] = [own(requests, name), own(limits, name)];
    const rule = `maximum ${name} usage per ${type} is ${most}`;
    if (isClaim ? !request : !limit) yield `${rule}.  No ${isClaim ? "request" : "limit"} is specified`;
    else if (!isClaim && limit && compareQuantities(limit, most) > 0) yield `${rule}, but limit is ${limit}`;
    else if (request && compareQuantities(request, most) > 0) yield `${rule}, but request is ${request}`;
  }
  for (const [name, ratio] of isClaim ? [] : Object.entries(maxLimitRequestRatio)) {
    const [request, limit] = [amountOf(own(requests, name) ?? "0"), amountOf(own(limits, name) ?? "0")];
    const rule = `${name} max limit to request ratio per ${type} is ${ratio}`;
    if (request === 0n || limit === 0n)
      yield `${rule}, but no ${request === 0n ? "request" : "limit"} is specified or it is 0`;
    else if (limit * NANOS_PER_UNIT > amountOf(ratio) * request)
      yield `${rule}, but provided ratio is ${(Number(limit) / Number(request)).toFixed(6)}`;
  }
}

/** What a limit of each type is held against, in the object that a request writes. */
function demandsOf(request: AdmissionRequest, type: string): ResourceRequirements[] {
  const { resource, subresource, object, previous } = request;
  if (!object || previous?.metadata.deletionTimestamp) return [];
  if (resource.group === "" && resource.kind === "PersistentVolumeClaim" && !subresource) {
    return type === resource.kind ? [(object as PersistentVolumeClaim).spec.resources] : [];
  }
  if (!newPod(request) && !(resource === pods && subresource === "resize")) return [];
  const { spec } = object as Pod;
  if (type === "Pod") return [{ requests: podTotals(spec, "requests"), limits: podTotals(spec, "limits") }];
  return type === "Container"
    ? [...containersOf({ ...spec, ephemeralContainers: undefined })].map(([{ resources }]) => resources)
    : [];
}

/** Fills in, and bounds, what pods and claims ask for. */
export const limitRanger: AdmissionPlugin = {
  name: "LimitRanger",
  mutate(request) {
    const pod = newPod(request);
    return (
      pod &&
      limitsOf(request)
        .filter(({ type }) => type === "Container")
        .reduce(withDefaults, pod)
    );
  },
  validate(request) {
    const faults = new Set(
      limitsOf(request).flatMap((item) =>
        demandsOf(request, item.type).flatMap((demand) => [...violations(item, demand)]),
      ),
    );
    if (faults.size) throw forbidden(request.resource, request.name, joinFaults([...faults]));
  },
};
