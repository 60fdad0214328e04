import { apiServices, isHandedOver } from "../../../apis/apiregistration/index.ts";
import type { APIService } from "../../../apis/generated/apiregistration.v1.ts";
import { forbidden } from "../../../machinery/status.ts";
import { backendOf, backendsIn } from "../../config/api-services.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";

/** One request for discovery may have to call them all. */
const MAX_BACKENDS = 100;

export const backendLimit: AdmissionPlugin = {
  name: "APIServiceBackends",
  validate({ call, resource, subresource, name, object }) {
    if (resource !== apiServices || subresource || !object) return;
    const { spec } = object as APIService;
    if (!isHandedOver(spec)) return;
    const backends = backendsIn(call.cluster.configuration);
    if (backends.size >= MAX_BACKENDS && !backends.has(backendOf(spec).apiVersion))
      throw forbidden(resource, name, `at most ${MAX_BACKENDS} APIServices of a tenant may name a service`);
  },
};
