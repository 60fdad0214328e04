import { ROOT_TENANT } from "../../machinery/root-token.ts";
import type { IconName } from "../ui/icon.tsx";

export type Place = { readonly section: string; readonly label: string; readonly icon: IconName };

/** The views of a tenant that are not about one kind. */
export function placesOf(tenant: string): Place[] {
  const tenants: Place[] =
    tenant === ROOT_TENANT
      ? [
          { section: "tenants", label: "Tenants", icon: "layers" },
          { section: "usage", label: "Usage", icon: "chart" },
        ]
      : [];
  return [
    { section: "", label: "Overview", icon: "overview" },
    ...tenants,
    { section: "audit", label: "Audit trail", icon: "list" },
  ];
}
