import {
  type ControllerView,
  nameOfRule,
  resourceOfRule,
  webhookControllers,
} from "../../../apis/webhookcontrollers/index.ts";
import { deepEqual } from "../../../machinery/json.ts";
import { qualified } from "../../../machinery/object.ts";
import { forbidden } from "../../../machinery/status.ts";
import type { WebhookController, WebhookControllerSpec } from "../../../machinery/webhook-controller.ts";
import { type Access, resourceOf } from "../../auth/rbac/access.ts";
import { isAllowed } from "../../auth/rbac/authorize.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";

/** Every write of the tenant is compared with each. */
const MAX_CONTROLLERS = 100;

const READ = ["get", "list"];
const MANAGE = [...READ, "create", "patch", "delete"];

/** All that the server does for a controller, in every namespace. */
function rightsOf({ call, catalog }: AdmissionRequest, spec: WebhookControllerSpec): Access[] {
  if (spec.export) {
    const content = { group: "apis.kcp.io", plural: "apiexports", subresource: "content", name: spec.export };
    return MANAGE.map((verb) => ({ ...content, verb }));
  }
  const parent = resourceOfRule(spec.for);
  const served = catalog
    .summarize(call)
    .find((one) => one.apiVersion === spec.for.apiVersion && one.plural === parent.plural);
  const subresource = served && !served.subresources?.status ? undefined : "status";
  return [
    ...READ.map((verb) => ({ ...parent, verb })),
    { ...parent, subresource, verb: "patch" },
    ...(spec.finalizer && subresource ? [{ ...parent, verb: "patch" }] : []),
    ...(spec.owns ?? []).flatMap((rule) => MANAGE.map((verb) => ({ ...resourceOfRule(rule), verb }))),
  ];
}

function assertRightsHeld(request: AdmissionRequest, spec: WebhookControllerSpec): void {
  const { call, resource, name } = request;
  // Either verb lets a user make any change that the other does.
  const holds = (access: Access): boolean =>
    isAllowed(call, access) || (access.verb === "patch" && isAllowed(call, { ...access, verb: "update" }));
  const lacking = rightsOf(request, spec).filter((access) => !holds(access));
  if (lacking.length === 0) return;
  const list = lacking
    .map((access) => `${access.verb} ${qualified(resourceOf(access), access.group ?? "")}`)
    .join(", ");
  const who = `user ${JSON.stringify(call.user.username)}`;
  throw forbidden(resource, name, `${who} lacks rights that the controller would use in every namespace: ${list}`);
}

/** Nobody gets a hook to see or do what they could not themselves. A new URL counts, since it gets to see all. */
export const controllerRights: AdmissionPlugin = {
  name: "WebhookControllerRights",
  validate(request) {
    const { call, resource, name, object, previous } = request;
    if (resource !== webhookControllers || !object || deepEqual(object.spec, previous?.spec)) return;
    const { spec } = object as WebhookController;
    assertRightsHeld(request, spec);
    if (previous) return;
    const others = [...call.cluster.configuration.table<ControllerView>(webhookControllers).values()];
    if (others.length >= MAX_CONTROLLERS)
      throw forbidden(resource, name, `a tenant may have at most ${MAX_CONTROLLERS} WebhookControllers`);
    const rival = others.find(
      (other) => other.spec.export === spec.export && nameOfRule(other.spec.for) === nameOfRule(spec.for),
    );
    if (rival && rival.name !== name)
      call.warn(
        `spec.for: the WebhookController ${rival.name} has the same parents, and only one can write their status`,
      );
  },
};
