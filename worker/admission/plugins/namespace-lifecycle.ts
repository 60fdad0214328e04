import { namespaces } from "../../../apis/core/namespaces.ts";
import { forbidden, notFound } from "../../../machinery/status.ts";
import { namespaceMetadata } from "../../config/namespaces.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";

const IMMORTAL = ["default", "kube-system", "kube-public"];

/** Nothing is created in a namespace that is missing or terminating. The commit's guard closes the race. */
export const namespaceLifecycle: AdmissionPlugin = {
  name: "NamespaceLifecycle",
  mutate({ call, operation, resource, namespace, name, object }) {
    if (operation === "DELETE" && resource === namespaces && IMMORTAL.includes(name)) {
      throw forbidden(resource, name, "this namespace may not be deleted");
    }
    const isReview = resource.kind === "LocalSubjectAccessReview" && !resource.definedBy;
    if (operation === "DELETE" || !resource.isNamespaced || isReview) return undefined;
    const known = namespaceMetadata(call.cluster.configuration, namespace);
    if (!known) throw notFound(namespaces, namespace);
    if (operation === "CREATE" && known.deletionTimestamp) {
      const cause = {
        reason: "NamespaceTerminating",
        field: "metadata.namespace",
        message: `namespace ${namespace} is being terminated`,
      };
      throw forbidden(
        resource,
        name || (object?.metadata.generateName ?? ""),
        `unable to create new content in namespace ${namespace} because it is being terminated`,
        [cause],
      );
    }
    return undefined;
  },
};
