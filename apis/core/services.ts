import { age, column } from "../../machinery/columns.ts";
import { dns1035Label } from "../../machinery/names.ts";
import { defineResource } from "../define.ts";
import type { Service, ServicePort } from "../generated/core.v1.ts";
import { balancerWarnings } from "../shared/addresses.ts";
import { balancerAddresses, NONE, showSelector, WIDE } from "../shared/columns.ts";
import { proxyAction } from "./proxy.ts";
import { API_SERVER_IP, allocation } from "./service/allocation.ts";
import { prepareCreate, prepareUpdate, withDefaults } from "./service/prepare.ts";
import { isBalanced } from "./service/traits.ts";
import { validate, validateStatus, validateUpdate, warnings } from "./service/validate.ts";

function externalAddresses({ spec, status }: Service): string {
  const { externalIPs = [] } = spec;
  if (spec.type === "ExternalName") return spec.externalName ?? "";
  if (!isBalanced(spec)) return externalIPs.join() || NONE;
  return [...balancerAddresses(status.loadBalancer.ingress), ...externalIPs].join() || "<pending>";
}

function describePort({ port, nodePort, protocol }: ServicePort): string {
  return `${port}${nodePort ? `:${nodePort}` : ""}/${protocol}`;
}

function apiServerService(): Service {
  return withDefaults({
    metadata: { name: "kubernetes", namespace: "default", labels: { component: "apiserver", provider: "kubernetes" } },
    spec: {
      ports: [{ name: "https", port: 443 }],
      clusterIP: API_SERVER_IP,
      clusterIPs: [API_SERVER_IP],
      ipFamilies: ["IPv4"],
      ipFamilyPolicy: "SingleStack",
    },
    status: { loadBalancer: {} },
  });
}

export const services = defineResource<Service>({
  group: "",
  kind: "Service",
  names: { plural: "services", short: ["svc"], categories: ["all"] },
  scope: "Namespaced",
  nameRule: dns1035Label,
  createsOnUpdate: true,
  returnsDeleted: true,
  subresources: { status: { validateUpdate: validateStatus, warnings: balancerWarnings } },
  actions: { proxy: proxyAction("ServiceProxyOptions") },

  defaults: withDefaults,
  prepareCreate,
  prepareUpdate,
  allocation,
  validate,
  validateUpdate,
  warnings,

  fields: { "spec.clusterIP": ({ spec }) => spec.clusterIP ?? "", "spec.type": ({ spec }) => spec.type ?? "" },
  columns: [
    column("Type", ({ spec }) => spec.type ?? ""),
    column("Cluster-IP", ({ spec }) => spec.clusterIPs?.[0] ?? NONE),
    column("External-IP", externalAddresses),
    column("Port(s)", ({ spec }) => spec.ports?.map(describePort).join() ?? NONE),
    age,
    column("Selector", ({ spec }) => showSelector({ matchLabels: spec.selector }), WIDE),
  ],
  bootstrapObjects: () => [apiServerService()],
});
