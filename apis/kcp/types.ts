// The kinds of `apis.kcp.io`, in the versions in which they are stored.

import type { LabelSelector, ObjectMeta } from "../../machinery/generated/meta.v1.ts";
import type { JsonObject } from "../../machinery/json.ts";
import type { CustomResourceDefinitionSpec, CustomResourceDefinitionVersion } from "../generated/apiextensions.v1.ts";

export const KCP_GROUP = "apis.kcp.io";
/** Tells a provider which tenant an object is in. */
export const CLUSTER_ANNOTATION = "kcp.io/cluster";

export type Kind<Spec, Status = never> = {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
  spec: Spec;
  status?: Status;
};

export type Condition = {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string | null;
};

/** `path` is the provider's name. Without it, the export is the tenant's own. */
export type ExportReference = { path?: string; name: string };

export type ClaimSelector = LabelSelector & { matchAll?: boolean };
export type Claim = { group: string; resource: string; verbs: string[]; identityHash?: string };
export type OfferedClaim = Claim & { defaultSelector?: ClaimSelector };
export type AppliedClaim = Claim & { selector: ClaimSelector };
export type AnsweredClaim = AppliedClaim & { state: "Accepted" | "Rejected" };

export type APIResourceSchema = Kind<
  Pick<CustomResourceDefinitionSpec, "group" | "names" | "scope" | "conversion"> & {
    versions: (Omit<CustomResourceDefinitionVersion, "schema"> & { schema: JsonObject })[];
    nameValidation?: string;
  }
>;

export type ExportedResource = { group: string; name: string; schema: string; storage?: JsonObject };

export type APIExport = Kind<
  {
    resources?: ExportedResource[];
    permissionClaims?: OfferedClaim[];
    identity?: JsonObject;
    maximalPermissionPolicy?: JsonObject;
  },
  {
    conditions?: Condition[];
    identityHash?: string;
    virtualWorkspaces?: { url: string }[];
    consumers?: { total: number; upToDate: number };
    schemas?: { name: string; consumers: number }[];
  }
>;

export type APIBinding = Kind<
  { reference: { export: ExportReference }; permissionClaims?: AnsweredClaim[] },
  {
    phase?: string;
    conditions?: Condition[];
    apiExportClusterName?: string;
    boundResources?: {
      group: string;
      resource: string;
      schema: { name: string; UID: string; identityHash: string };
      storageVersions: string[];
    }[];
    appliedPermissionClaims?: AppliedClaim[];
    exportPermissionClaims?: OfferedClaim[];
  }
>;

export type APIExportEndpointSlice = Kind<
  { export: ExportReference; partition?: string },
  { conditions?: Condition[]; endpoints?: { url: string }[] }
>;
