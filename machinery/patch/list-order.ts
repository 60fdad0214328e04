import type { Json } from "../json.ts";

/** Tells the elements of a merged list apart. */
export type Identify = (element: Json) => string;

/** Where each identity first occurs. */
export function positionsOf(list: readonly Json[], identify: Identify): Map<string, number> {
  const positions = new Map<string, number>();
  for (const [index, element] of list.entries()) {
    const identity = identify(element);
    if (!positions.has(identity)) positions.set(identity, index);
  }
  return positions;
}

/**
 * Orders a merged list. Elements that `wanted` names take its order, and the others keep the order of `before`. One of
 * the others goes ahead of a named element only if it already was, so new elements come as early as they can.
 */
export function arrange(elements: Json[], wanted: Json[], before: Json[], identify: Identify): Json[] {
  const wantedAt = positionsOf(wanted, identify);
  const beforeAt = positionsOf(before, identify);
  const ranked = elements.map((element) => {
    const identity = identify(element);
    return { element, wanted: wantedAt.get(identity) ?? -1, before: beforeAt.get(identity) ?? -1 };
  });
  const named = ranked.filter(({ wanted }) => wanted >= 0).sort((a, b) => a.wanted - b.wanted);
  const others = ranked.filter(({ wanted }) => wanted < 0).sort((a, b) => a.before - b.before);

  const arranged: Json[] = [];
  let taken = 0;
  for (const { element, before } of named) {
    for (let other = others[taken]; other && other.before >= 0 && other.before < before; other = others[++taken])
      arranged.push(other.element);
    arranged.push(element);
  }
  return arranged.concat(others.slice(taken).map(({ element }) => element));
}

export function isSubsequence(part: readonly string[], whole: readonly string[]): boolean {
  return whole.reduce((found, identity) => (identity === part[found] ? found + 1 : found), 0) === part.length;
}
