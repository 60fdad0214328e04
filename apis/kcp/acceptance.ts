import type { AnsweredClaim, ClaimSelector, OfferedClaim } from "./types.ts";

export const EVERY_OBJECT: ClaimSelector = { matchAll: true };

/** The answers of a consumer who agrees to all that is asked. */
export function acceptanceOf(claims: readonly OfferedClaim[] = []): AnsweredClaim[] {
  return claims.map(({ group, resource, verbs, defaultSelector = EVERY_OBJECT }) => ({
    group,
    resource,
    verbs,
    selector: defaultSelector,
    state: "Accepted",
  }));
}
