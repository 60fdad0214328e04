import type { Verdict } from "../../apis/apiregistration/availability.ts";
import type { APIServiceSpec } from "../../apis/generated/apiregistration.v1.ts";
import type { ResourceRef } from "../../client/index.ts";

export type AggregatedRef = ResourceRef & { readonly deletesAtOnce: boolean };

/** What only the server knows of a tenant's APIServices, or can do with them. */
export interface Aggregation {
  probe(spec: APIServiceSpec): Promise<Verdict>;
  /** The APIServices that lead to the Service `namespace/name`. */
  servedBy(service: string): string[];
  /** Whether a CRD serves this version of the group. */
  isCustom(group: string, version: string): boolean;
  /** The data of `extension-apiserver-authentication`, if there is a front proxy and a server for it to call. */
  frontProxyTrust(): Record<string, string> | undefined;
  /** The namespaced resources that aggregated servers let be deleted, and why any server did not tell its own. */
  contents(): Promise<{ resources: AggregatedRef[]; failures: string[] }>;
  /** Queues a job for each namespace that is being deleted. */
  queueForTerminating(job: string): Promise<void>;
}
