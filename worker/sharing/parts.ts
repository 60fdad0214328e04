import type { Resource } from "../../machinery/resource.ts";
import { StoreLost } from "../../machinery/store/loss.ts";
import type { Transaction } from "../../machinery/store/rpc.ts";
import type { Staged } from "../contracts/admission.ts";
import type { Call } from "../contracts/call.ts";
import type { Catalog } from "../contracts/catalog.ts";
import type { Cluster } from "../contracts/cluster.ts";
import type { Store } from "../contracts/store.ts";
import type { Registry } from "../registry/index.ts";
import type { JobsFor } from "../registry/triggers.ts";
import { TenantPending } from "../storage/errors.ts";

/** Opens other tenants by name. Both give nothing if there is no such tenant. */
export interface Tenants {
  /** With the cached configuration. Its stores may turn out to be gone. */
  find(name: string): Promise<Cluster | undefined>;
  findLatest(name: string): Promise<Cluster | undefined>;
  openRoot(): Promise<Cluster>;
}

/** What the work between providers and consumers is done with. */
export interface SharingParts {
  readonly tenants: Tenants;
  readonly builtin: readonly Resource[];
  readonly catalog: Catalog;
  /** Without admission: a tenant's own rules have no say in the server's bookkeeping. */
  readonly registry: Registry;
  readonly jobsFor: JobsFor;
  readonly publicUrl: string | undefined;
}

/** For `.catch`: a tenant that is lost or pending is passed over. All its links are settled when it has stores again. */
export function unlessOutOfService(error: unknown): "out of service" {
  if (error instanceof StoreLost || error instanceof TenantPending) return "out of service";
  throw error;
}

export function nameOf({ tenant }: Cluster): string {
  return tenant.metadata.name ?? "";
}

/** Commits objects with the jobs that they trigger, and runs none of those. False if another writer came first. */
export async function commitStaged(
  { jobsFor }: SharingParts,
  call: Call,
  store: Store,
  staged: readonly Staged[],
  { writes: others = [], guards }: Partial<Transaction> = {},
): Promise<boolean> {
  const writes = [...others, ...staged.map(({ write }) => write)];
  if (!writes.length) return true;
  const jobs = jobsFor(
    call,
    staged.map(({ change }) => change),
  ).queued;
  const result = await store.commit({ id: crypto.randomUUID(), writes, jobs, guards });
  if (result.outcome === "full") throw new Error("the tenant's configuration is full");
  return result.outcome === "committed";
}
