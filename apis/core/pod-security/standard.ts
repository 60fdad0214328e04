import { type FieldError, invalid } from "../../../machinery/field-errors.ts";
import type { Labels } from "../../../machinery/selectors/selector.ts";
import type { PodTemplateSpec } from "../../generated/core.v1.ts";
import { BASELINE } from "./baseline.ts";
import { RESTRICTED } from "./restricted.ts";
import { subjectOf } from "./subject.ts";

export type Mode = "enforce" | "warn" | "audit";
export type Standard = { readonly level: string; readonly version: string };

export const LABEL_PREFIX = "pod-security.kubernetes.io/";
const MODES: readonly Mode[] = ["enforce", "warn", "audit"];
/** From the most lenient. */
const LEVELS = ["privileged", "baseline", "restricted"];
const VERSION = /^(?:latest|v1\.(0|[1-9]\d*))$/;

export function validateLabels(labels: Labels = {}): FieldError[] {
  return MODES.flatMap((mode) => {
    const [level, version] = [labels[LABEL_PREFIX + mode], labels[`${LABEL_PREFIX}${mode}-version`]];
    const field = `metadata.labels[${LABEL_PREFIX}${mode}`;
    return [
      ...(level === undefined || LEVELS.includes(level)
        ? []
        : [invalid(`${field}]`, level, `must be one of ${LEVELS.join(", ")}`)]),
      ...(version === undefined || VERSION.test(version)
        ? []
        : [invalid(`${field}-version]`, version, 'must be "latest" or "v1.x"')]),
    ];
  });
}

/** A namespace that enforces a level, and says nothing of warnings, warns of that level too. */
export function standardOf(labels: Labels = {}, mode: Mode): Standard {
  const [level, version] = [labels[LABEL_PREFIX + mode], labels[`${LABEL_PREFIX}${mode}-version`]];
  const fallback =
    mode === "warn" && level === undefined ? standardOf(labels, "enforce") : { level: "privileged", version: "latest" };
  return { level: level ?? fallback.level, version: version ?? fallback.version };
}

export function isStricter(a: Standard, b: Standard): boolean {
  return a.level !== "privileged" && (a.version !== b.version || LEVELS.indexOf(a.level) > LEVELS.indexOf(b.level));
}

export function nameOf({ level, version }: Standard): string {
  return `${level}:${version}`;
}

/** The checks that a pod fails, each with its details. */
export function violationsOf(pod: PodTemplateSpec, { level, version }: Standard): { name: string; details: string }[] {
  if (level === "privileged") return [];
  const subject = subjectOf(pod, Number(VERSION.exec(version)?.[1] ?? Number.POSITIVE_INFINITY));
  const further = level === "restricted" ? RESTRICTED.filter(({ since = 0 }) => since <= subject.minor) : [];
  const basic = BASELINE.filter(
    ({ name, since = 0 }) => since <= subject.minor && !further.some(({ replaces }) => replaces === name),
  );
  return [...basic, ...further]
    .map(({ name, faults }) => ({ name, details: faults(subject).join("; ") }))
    .filter(({ details }) => details);
}
