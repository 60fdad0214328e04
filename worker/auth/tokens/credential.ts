import type { User } from "../../../machinery/object.ts";
import type { SecretId } from "../../../machinery/trust.ts";
import type { Call } from "../../contracts/call.ts";

/** The audience of a token that is meant for the API itself. */
export const API_AUDIENCE = "https://kubernetes.default.svc";
export const AUTHENTICATED = "system:authenticated";
export const UNAUTHENTICATED = "system:unauthenticated";

export type Reference = { readonly name: string; readonly uid?: string };
/** The object with which a token dies. */
export type Binding = Reference & { readonly kind: "Pod" | "Secret" | "Node"; readonly namespace: string };

/** What a token that edgeplane signed says of its own making. */
export type Signed = {
  readonly keyId: string;
  readonly secret: SecretId;
  /** By this it is revoked. */
  readonly id: string;
  /** Milliseconds since 1970. */
  readonly issuedAt: number;
  readonly trustVersion: number;
};

/** What a token says, once its signature has been checked. Requests share it. */
export interface Credential {
  readonly user: User;
  readonly audiences: readonly string[];
  /** Milliseconds since 1970. */
  readonly expiresAt: number;
  readonly signed?: Signed;
  readonly account?: Reference & { readonly namespace: string };
  readonly binding?: Binding;
  /** For an outside token: the entry of the Tenant that let it in, and until when the issuer's keys count as fresh. */
  readonly trust?: { readonly issuer: object; readonly until: number };
}

/** Why a token is no good. A TokenReview shows the message, if there is one; a request gets a bare 401. */
export class TokenRefused extends Error {}

/** The claims that every token of edgeplane's has. */
export type OwnClaims = { jti: string; iat: number; exp: number; trust?: number };

export function signedOf(key: Pick<Signed, "keyId" | "secret">, { jti, iat, trust = 0 }: OwnClaims): Signed {
  return { ...key, id: jti, issuedAt: iat * 1000, trustVersion: trust };
}

export function credentialId(id: string): User["extra"] {
  return { "authentication.kubernetes.io/credential-id": [`JTI=${id}`] };
}

/** Lets the audit log lead from a token's uses back to the request that it was issued for. */
export function annotateIssued(call: Pick<Call, "annotate">, id: string): void {
  call.annotate("authentication.kubernetes.io/issued-credential-id", `JTI=${id}`);
}

export const ANONYMOUS: Credential = {
  user: { username: "system:anonymous", groups: [UNAUTHENTICATED] },
  audiences: [API_AUDIENCE],
  expiresAt: Number.POSITIVE_INFINITY,
};
