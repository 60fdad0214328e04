import { deepEqual } from "../../../machinery/json.ts";
import type { Toleration } from "../../generated/core.v1.ts";

/** Each is compared with each, so a longer list is left as it is. It tolerates the same taints either way. */
const MAX_MERGED = 256;

function covers(wide: Toleration, narrow: Toleration): boolean {
  const isAnyValue = wide.operator === "Exists";
  const seconds = wide.effect === "NoExecute" ? wide.tolerationSeconds : undefined;
  return (
    (wide.key === narrow.key || (!wide.key && isAnyValue)) &&
    (!wide.effect || wide.effect === narrow.effect) &&
    (narrow.tolerationSeconds ?? Infinity) <= (seconds ?? Infinity) &&
    (isAnyValue || (narrow.operator === "Equal" && narrow.value === wide.value))
  );
}

/** Without those that another makes needless. */
export function mergeTolerations(tolerations: Toleration[]): Toleration[] {
  if (tolerations.length > MAX_MERGED) return tolerations;
  const kept: Toleration[] = [];
  for (const [i, one] of tolerations.entries()) {
    const isNeedless =
      kept.some((earlier) => deepEqual(earlier, one) || covers(earlier, one)) ||
      tolerations.slice(i + 1).some((later) => !deepEqual(later, one) && covers(later, one));
    if (!isNeedless) kept.push(one);
  }
  return kept;
}
