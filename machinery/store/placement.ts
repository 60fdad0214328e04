import type { GroupResource } from "../status.ts";

export const MAIN = "main";
/** A provider's copies of what its consumers share. They can be made again, so no snapshot holds them. */
export const EXPORTS = "exports";

/** Where a tenant's stores live. */
export type TenantAddress = {
  /** Never reused, unlike the tenant's name. A restore gives the tenant a new one. */
  readonly id: string;
  readonly jurisdiction?: string;
  readonly locationHint?: string;
};

/** Which of a tenant's stores holds a resource. `ownStores` are the custom groups that have one each. */
export function placement({ group, plural }: GroupResource, ownStores: readonly string[]): string {
  if (group.includes(":")) return EXPORTS;
  if (group === "events.k8s.io" || (group === "" && plural === "events")) return "events";
  if (group === "coordination.k8s.io") return "leases";
  return ownStores.includes(group) ? `group:${group}` : MAIN;
}

/** Every store that `placement` can give, `main` first. */
export function storesOf(ownStores: readonly string[] = []): string[] {
  return [MAIN, "events", "leases", EXPORTS, ...ownStores.map((group) => placement({ group, plural: "" }, ownStores))];
}

/** The Durable Object's name. It says all that the object needs in order to reach its tenant's other stores. */
export function storeName({ id, jurisdiction = "", locationHint = "" }: TenantAddress, store: string): string {
  return [id, store, jurisdiction, locationHint].join("/");
}

export function parseStoreName(name: string): { address: TenantAddress; store: string } {
  const [id = "", store = "", jurisdiction, locationHint] = name.split("/");
  return { address: { id, jurisdiction: jurisdiction || undefined, locationHint: locationHint || undefined }, store };
}
