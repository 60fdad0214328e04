// What the whole server trusts: which of its secrets, and which of the tokens that they have signed.

import { deriveKeyBytes } from "./derived-keys.ts";
import { keyOf } from "./store/keys.ts";
import { records } from "./store/records.ts";

/** Names a secret without giving it away. */
export type SecretId = string;

/** Ends the tokens that were issued from `since` until it was made, `at`. All times are milliseconds since 1970. */
export type Cutoff = {
  readonly version: number;
  readonly since: number;
  readonly at: number;
  /** An earlier end. */
  readonly before?: number;
  /** The id of the token that asked for it. */
  readonly except?: string;
};

/** `root` has the original. Once it has changed, each tenant gets a copy, which keeps `root` off the path of requests. */
export type Trust = {
  /** Counts its changes. */
  readonly version: number;
  /** When the server first served. */
  readonly createdAt: number;
  /** The secret that the server began with. */
  readonly first: SecretId;
  /** It signs and encrypts. */
  readonly current: SecretId;
  /** Their tokens are still good. */
  readonly former: SecretId[];
  /** Never trusted again. */
  readonly retired: SecretId[];
  readonly cutoffs: Cutoff[];
};

export const TRUST = records("trust");
export const TRUST_KEY = keyOf(TRUST, "", "self");
export const ROLLOUT_JOB = "trust-rollout";

/** The reason of the 503 with which a server refuses to work without a secret that its data needs. */
export const WRONG_SECRET = "WrongSecret";

/** The reason of the 400 with which a tenant refuses to revoke another's token. */
export const FOREIGN_TOKEN = "ForeignToken";

export async function idOfSecret(secret: string): Promise<SecretId> {
  const bytes = (await deriveKeyBytes(secret, "secret id")).subarray(0, 8);
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** How far the last change of `Trust` has come on its way through the tenants. */
export type Rollout = {
  readonly version: number;
  /** Every tenant hears of a change before any is re-encrypted, which takes longer. */
  readonly phase: "Announcing" | "Reencrypting" | "Complete";
  readonly reencrypts: boolean;
  /** Besides the current one, the secrets under which objects may still be encrypted. */
  readonly needed: SecretId[];
  /** The last tenant that this phase has taken up; null once it has taken up all. */
  readonly after: string | null;
  /** `after` is the key at which a tenant's re-encryption goes on. */
  readonly pending: { readonly name: string; readonly after?: string }[];
  /** They are tried again once the others are done. */
  readonly failed: { readonly name: string; readonly error: string }[];
  readonly tenants: number;
  readonly tenantsDone: number;
  readonly reencrypted: number;
  /** How many objects no secret decrypts. */
  readonly unreadable: number;
};

/** What `GET /server/trust` answers in `root`. */
export type TrustStatus = Pick<Trust, "current" | "former" | "retired"> & {
  readonly rollout?: Omit<Rollout, "after" | "pending" | "reencrypts">;
};
