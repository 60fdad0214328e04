import { age, column } from "../../machinery/columns.ts";
import { pathSegment } from "../../machinery/names.ts";
import type { Resource } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import type { APIService, APIServiceSpec } from "../generated/apiregistration.v1.ts";
import { availabilityOf, LOCAL, withAvailability } from "./availability.ts";
import { builtinApiServices } from "./local.ts";
import { validate, validateStatus } from "./validate.ts";

const GROUP = "apiregistration.k8s.io";

export type ApiServiceView = APIServiceSpec & { isDown?: true };

/** Unlike Kubernetes, this never hands over the two groups that an administrator needs to take one back. */
export function isHandedOver({ service, group }: APIServiceSpec): boolean {
  return Boolean(service && group && group !== GROUP);
}

function describeAvailability(apiService: APIService): string {
  const { status = "Unknown", reason } = availabilityOf(apiService) ?? {};
  return reason && status !== "True" ? `${status} (${reason})` : status;
}

export const apiServices = defineResource<APIService>({
  group: GROUP,
  kind: "APIService",
  names: { plural: "apiservices", categories: ["api-extensions"] },
  scope: "Cluster",
  nameRule: pathSegment,
  requiresResourceVersion: true,
  subresources: {
    status: {
      prepareUpdate({ metadata, status }, previous) {
        const { labels, annotations, finalizers, ownerReferences } = previous.metadata;
        return { ...previous, metadata: { ...metadata, labels, annotations, finalizers, ownerReferences }, status };
      },
      validateUpdate: validateStatus,
      resetFields: [["spec"], ["metadata"]],
    },
  },

  defaults(apiService) {
    const { spec } = apiService;
    return spec.service ? { ...apiService, spec: { ...spec, service: { port: 443, ...spec.service } } } : apiService;
  },
  prepareCreate: (apiService, { now }) =>
    apiService.spec.service ? apiService : withAvailability(apiService, LOCAL, now),
  validate,
  warnings: ({ spec }) =>
    spec.service && !isHandedOver(spec)
      ? ["spec.service: has no effect, since this group is always served locally"]
      : [],

  columns: [
    column("Service", ({ spec: { service } }) => (service ? `${service.namespace}/${service.name}` : "Local")),
    column("Available", describeAvailability),
    age,
  ],
  configurationView: (apiService): ApiServiceView => ({
    ...apiService.spec,
    isDown: availabilityOf(apiService)?.status === "False" || undefined,
  }),
  bootstrapObjects: builtinApiServices,
});

export const resources: Resource[] = [apiServices];
