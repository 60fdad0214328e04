// The two ways in which tokens of all tenants end at once: with their secret, and by a cutoff.

import { ROOT_KEY_ID } from "../../../machinery/root-token.ts";
import { unauthorized } from "../../../machinery/status.ts";
import type { Cutoff, Trust } from "../../../machinery/trust.ts";
import type { Credential, Signed } from "./credential.ts";

/** Clocks cannot tell whether a token came before a cutoff, so it says so itself, unless it was signed elsewhere. */
function isCutOff({ id, keyId, issuedAt, trustVersion }: Signed, cutoff: Cutoff): boolean {
  const { version, since, at, before = Number.POSITIVE_INFINITY, except } = cutoff;
  const isEarlier = keyId === ROOT_KEY_ID ? issuedAt <= at : trustVersion < version;
  return isEarlier && issuedAt >= since && issuedAt < before && id !== except;
}

/** Why the server no longer trusts a token, if it does not. */
export function distrustOf({ current, former, cutoffs }: Trust, signed: Signed): string | undefined {
  if (signed.secret !== current && !former.includes(signed.secret)) return "the token's secret has been retired";
  return cutoffs.some((cutoff) => isCutOff(signed, cutoff)) ? "the token has been revoked" : undefined;
}

/** The claim of a new token. The one that asks for it may have ended since it was let in, and must leave no heir. */
export function trustClaim(trust: Trust, { signed }: Credential): { trust?: number } {
  if (signed && distrustOf(trust, signed)) throw unauthorized();
  return { trust: trust.version || undefined };
}
