import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Client, DiscoveredResource } from "../../client/index.ts";

/** The tenant on show. */
export type OpenTenant = {
  readonly name: string;
  readonly client: Client;
  /** What can be browsed, each in its best version. */
  readonly resources: readonly DiscoveredResource[];
  /** The resourceVersion of each CRD, by name, for someone who may list them. */
  readonly definitions: ReadonlyMap<string | undefined, string | undefined>;
};

export const TenantContext = createContext<OpenTenant | undefined>(undefined);

export function useTenant(): OpenTenant {
  const tenant = useContext(TenantContext);
  if (!tenant) throw new Error("no tenant is open");
  return tenant;
}
