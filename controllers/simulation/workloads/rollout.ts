import type { apps } from "../../../client/index.ts";
import { shareOf } from "./pods.ts";

/** A ReplicaSet in numbers: the pods that it should have, has, and has available. */
export type Size = { readonly wanted: number; readonly present: number; readonly available: number };
type Leeway = { readonly replicas: number; readonly surge: number; readonly unavailable: number };

export function sum(counts: readonly (number | undefined)[]): number {
  return counts.reduce((total: number, count = 0) => total + count, 0);
}

export function sizeOf(set: apps.ReplicaSet | undefined): Size {
  const wanted = set?.spec.replicas ?? 0;
  // Pods beyond the wanted number are about to go, whatever the status says.
  return {
    wanted,
    present: set?.status.replicas ?? 0,
    available: Math.min(wanted, set?.status.availableReplicas ?? 0),
  };
}

export function leewayOf({ replicas = 0, strategy }: apps.DeploymentSpec): Leeway {
  if (strategy.type === "Recreate") return { replicas, surge: 0, unavailable: 0 };
  const surge = shareOf(strategy.rollingUpdate?.maxSurge, replicas, Math.ceil);
  const unavailable = shareOf(strategy.rollingUpdate?.maxUnavailable, replicas, Math.floor);
  // Rounding can leave no room to move in.
  return { replicas, surge, unavailable: Math.min(replicas, surge + unavailable === 0 ? 1 : unavailable) };
}

/** One step of a rolling update: the next size of the current set, then of each old one, oldest first. */
export function rollingStep({ replicas, surge, unavailable }: Leeway, current: Size, old: readonly Size[]): number[] {
  const oldPods = sum(old.map(({ wanted, present }) => Math.max(wanted, present)));
  const grown = Math.min(replicas, Math.max(current.wanted, replicas + surge - oldPods));
  // Old pods, available or not, stay until available new ones stand in for them.
  const needed = replicas - unavailable - current.available;
  let spare = Math.max(0, sum(old.map(({ wanted }) => wanted)) - needed);
  const take = (most: number): number => {
    const taken = Math.min(spare, most);
    spare -= taken;
    return taken;
  };
  const withoutBroken = old.map(({ wanted, available }) => wanted - take(wanted - available));
  return [grown, ...withoutBroken.map((wanted) => wanted - take(wanted))];
}

/** Spreads a change of scale over the sets that have pods, keeping their proportions. The newest comes first. */
export function rescaled({ replicas, surge }: Leeway, sizes: readonly Size[]): number[] {
  const wanted = sizes.map((size) => size.wanted);
  const total = replicas && wanted.filter(Boolean).length > 1 ? replicas + surge : replicas;
  const shares = wanted.map((count) => Math.floor((count * total) / (sum(wanted) || 1)));
  const largest = wanted.indexOf(Math.max(...wanted));
  return shares.map((share, index) => (index === largest ? share + total - sum(shares) : share));
}
