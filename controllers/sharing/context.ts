import type { ExportName } from "../../apis/kcp/bindings.ts";
import type { Tenant } from "../../apis/tenancy/schema.ts";

/** The work between providers and consumers. Each method does a bounded amount of it. */
export interface Sharing {
  /** In a consumer: makes its bindings to an export, and the copies there, current. False if it is not allowed in. */
  settle(name: ExportName): Promise<boolean>;
  /** In a consumer: deletes or migrates bound objects. `held`: only finalizers are left to wait for. */
  keepUp(name: ExportName): Promise<"done" | "more" | "held">;
  /** In a consumer: copies the changes of one store to the export. Says whether that is all. */
  copy(name: ExportName, store: string): Promise<boolean>;

  /** In a provider: says whether every consumer has the export as it is now. */
  rollOut(exportName: string): Promise<boolean>;
  /** In a provider: writes the export's status and its endpoint slices. */
  writeStatus(exportName: string): Promise<void>;
  /** In a provider: brings the counts in the export's status up to date. */
  recount(exportName: string): Promise<void>;

  /** In `root`: whether the stores under this name are as the Tenant, or its absence, says. */
  hasStoresOf(name: string, tenant: Tenant | undefined): Promise<boolean>;
  /** In `root`: settles all that a tenant binds, or is listed to. */
  settleBindingsOf(name: string, tenant: Tenant | undefined): Promise<void>;
  /** In `root`: settles a page of a provider's consumers. Returns where the next starts. */
  settleConsumersOf(provider: string, after: string): Promise<string | undefined>;
}
