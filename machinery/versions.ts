import { compareTexts } from "./text.ts";

/** Stability, then the major and minor numbers; a name outside the pattern ranks last. */
function rankOf(version: string): number[] {
  const [, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
  return major ? [stage ? (stage === "beta" ? 2 : 1) : 3, Number(major), Number(minor)] : [0, 0, 0];
}

/** Puts the preferred version first: v2, v1, v2beta1, v1beta2, v1alpha1, then other names alphabetically. */
export function compareVersions(a: string, b: string): number {
  const other = rankOf(b);
  const difference = rankOf(a)
    .map((part, i) => (other[i] ?? 0) - part)
    .find(Boolean);
  return difference ?? compareTexts(a, b);
}
