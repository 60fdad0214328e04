import type { KubeObject } from "../../../machinery/object.ts";
import { type Operator, satisfies } from "../../../machinery/selectors/selector.ts";
import type { GroupResource } from "../../../machinery/status.ts";
import type {
  PersistentVolumeClaim,
  Pod,
  ResourceQuotaSpec,
  ScopedResourceSelectorRequirement as Scope,
} from "../../generated/core.v1.ts";
import { qosClassOf } from "../pod/qos.ts";

function holdsFor(value: string | undefined, { operator, values = [] }: Scope): boolean {
  return satisfies(value || undefined, { key: "", operator: operator as Operator, values });
}

function looksAcrossNamespaces({ spec: { affinity } }: Pod): boolean {
  return [affinity?.podAffinity, affinity?.podAntiAffinity]
    .flatMap((rules) => [
      ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
    ])
    .some(({ namespaces, namespaceSelector }) => namespaces || namespaceSelector);
}

function coversPod(scope: Scope, pod: Pod): boolean {
  switch (scope.scopeName) {
    case "Terminating":
    case "NotTerminating":
      return (pod.spec.activeDeadlineSeconds !== undefined) === (scope.scopeName === "Terminating");
    case "BestEffort":
    case "NotBestEffort":
      return (qosClassOf(pod.spec) === "BestEffort") === (scope.scopeName === "BestEffort");
    case "PriorityClass":
      return holdsFor(pod.spec.priorityClassName, scope);
    default:
      return scope.scopeName === "CrossNamespacePodAffinity" && looksAcrossNamespaces(pod);
  }
}

function coversClaim(scope: Scope, { spec, status }: PersistentVolumeClaim): boolean {
  const classes = [
    spec.volumeAttributesClassName,
    status.currentVolumeAttributesClassName,
    status.modifyVolumeStatus?.targetVolumeAttributesClassName,
  ].filter(Boolean);
  return (
    scope.scopeName === "VolumeAttributesClass" &&
    (classes.length ? classes : [undefined]).some((name) => holdsFor(name, scope))
  );
}

export function scopesOf({ scopes = [], scopeSelector }: ResourceQuotaSpec): Scope[] {
  return [
    ...scopes.map((scopeName) => ({ scopeName, operator: "Exists" })),
    ...(scopeSelector?.matchExpressions ?? []),
  ];
}

/** Only pods and claims can be within a scope. */
export function covers(spec: ResourceQuotaSpec, { group, plural }: GroupResource, object: KubeObject): boolean {
  return scopesOf(spec).every((scope) => {
    if (group === "" && plural === "pods") return coversPod(scope, object as Pod);
    return group === "" && plural === "persistentvolumeclaims" && coversClaim(scope, object as PersistentVolumeClaim);
  });
}
