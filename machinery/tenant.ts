// The kind Tenant, for the server and its clients alike.

import type { AuditPolicy } from "./audit.ts";
import type { ObjectMeta } from "./generated/meta.v1.ts";
import type { Simulation } from "./simulation.ts";

/** An OpenID Connect provider whose ID tokens a tenant accepts. */
export type Issuer = {
  url: string;
  audiences: string[];
  publicClientId?: string;
  certificateAuthority?: string;
  algorithms?: string[];
  usernameClaim?: string;
  usernamePrefix?: string;
  groupsClaim?: string;
  groupsPrefix?: string;
  uidClaim?: string;
  requiredClaims?: Record<string, string>;
};

export type TenantLimits = {
  objects: number;
  bytes: number;
  watches: number;
  requestsPerSecond: number;
  workPerSecond?: number;
};

export type TenantSpec = {
  limits: TenantLimits;
  issuers?: Issuer[];
  auditPolicy?: AuditPolicy;
  ownStores?: string[];
  locationHint?: string;
  jurisdiction?: string;
  hostname?: string;
  suspended?: boolean;
  expiresAt?: string;
  simulation?: Simulation;
  bindings?: { path: string; name: string; acceptClaims?: boolean }[];
};

export type LostStore = { store: string; message: string };

export type TenantStatus = {
  phase: string;
  path: string;
  creator?: { username: string; uid?: string };
  message?: string;
  lost?: LostStore[];
  stores?: string;
  baseRevision?: number;
  restore?: { stores: string; deadline: string };
};

export type Tenant = {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
  spec: TenantSpec;
  status?: TenantStatus;
};
