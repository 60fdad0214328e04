import type {
  Container,
  PodSecurityContext,
  PodSpec,
  PodTemplateSpec,
  SecurityContext,
} from "../../generated/core.v1.ts";
import { containersOf } from "../pod/containers.ts";

/** A pod or a template, as the checks read it. `minor` is the version of the standard that applies. */
export type Subject = {
  readonly annotations: Readonly<Record<string, string>>;
  readonly spec: PodSpec;
  readonly containers: readonly Container[];
  readonly minor: number;
};

export type Check = {
  readonly name: string;
  /** The first minor version of Kubernetes that has it. */
  readonly since?: number;
  /** A baseline check that this one makes needless. */
  readonly replaces?: string;
  /** What is wrong, if anything. */
  faults(subject: Subject): string[];
};

export function subjectOf({ metadata, spec }: PodTemplateSpec, minor: number): Subject {
  return {
    annotations: metadata.annotations ?? {},
    spec,
    containers: [...containersOf(spec)].map(([container]) => container),
    minor,
  };
}

/** Names the containers for which `isAtFault` holds. */
export function containersWhere(
  { containers }: Subject,
  isAtFault: (container: Container) => unknown,
  complaint: string,
): string[] {
  const names = containers.filter(isAtFault).map(({ name }) => JSON.stringify(name));
  return names.length ? [`${names.length === 1 ? "container" : "containers"} ${names.join(", ")} ${complaint}`] : [];
}

/** For a setting that both the pod and its containers have. */
export function contextsWhere(
  subject: Subject,
  isAtFault: (context: PodSecurityContext & SecurityContext) => unknown,
  complaint: string,
): string[] {
  return [
    ...(isAtFault(subject.spec.securityContext ?? {}) ? [`pod ${complaint}`] : []),
    ...containersWhere(subject, ({ securityContext = {} }) => isAtFault(securityContext), complaint),
  ];
}
