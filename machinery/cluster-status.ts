/** In the tenant `root` of a self-hosted cluster. */
export const CLUSTER_STATUS_PATH = "/cluster";

export interface InstanceStatus {
  /** Where the other instances reach it. */
  readonly address: string;
  /** Where clients reach it. */
  readonly url: string;
  readonly version: string;
  readonly workerdVersion: string;
  readonly startedAt: string;
  readonly health: "Ready" | "NotReady" | "Unreachable";
  readonly reason?: string;
}

export interface BucketStatus {
  readonly url: string;
  /** How long a conditional write took, if the bucket passed its check. */
  readonly writeMilliseconds?: number;
  readonly problem?: { readonly message: string; readonly fix: string };
}

export interface ClusterStatus {
  readonly bucket: BucketStatus;
  readonly instances: readonly InstanceStatus[];
}
