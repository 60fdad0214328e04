import { type ApiServiceView, apiServices, isHandedOver } from "../../apis/apiregistration/index.ts";
import type { ViewTable } from "../../machinery/configuration.ts";
import { apiVersionOf } from "../../machinery/object.ts";
import type { ServiceReference } from "../../machinery/outbound.ts";
import { compiled } from "./compiled.ts";

/** A group and version that another server has been handed. */
export type Backend = Omit<ApiServiceView, "service"> & {
  /** The APIService's. */
  readonly name: string;
  readonly group: string;
  readonly version: string;
  readonly apiVersion: string;
  readonly service: ServiceReference;
};

export function backendOf(view: ApiServiceView): Backend {
  const { group = "", version = "", service: { namespace = "", name = "", port } = {} } = view;
  const apiVersion = apiVersionOf(group, version);
  return { ...view, name: `${version}.${group}`, group, version, apiVersion, service: { namespace, name, port } };
}

/** By apiVersion. */
export const backendsIn = compiled([apiServices], (table: ViewTable<ApiServiceView>): ReadonlyMap<string, Backend> => {
  const backends = [...table.values()].filter(isHandedOver).map(backendOf);
  return new Map(backends.map((backend) => [backend.apiVersion, backend]));
});

/** Changes whenever calls to the backend would go elsewhere, or be trusted differently. */
export function routeOf({ service, caBundle, insecureSkipTLSVerify }: Backend): string {
  return JSON.stringify([service, caBundle, insecureSkipTLSVerify]);
}
