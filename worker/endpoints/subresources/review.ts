import type { Json, JsonObject } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { assertValid } from "../../../machinery/status.ts";
import type { Admission } from "../../contracts/admission.ts";
import { admitRequest } from "../request/admit.ts";
import type { ApiCall, Handler } from "../request/call.ts";
import { respond, reviewFormat } from "../response/respond.ts";

/** The handler of a kind that is a question: it is answered with its `status` filled in, and never stored. */
export function review<T extends KubeObject>(
  statusOf: (question: T, call: ApiCall) => Json | Promise<Json>,
  /** Parts of the question that the answer does not repeat. */
  blanked: JsonObject = {},
): (admission: Admission) => Handler {
  return (admission) => async (call, target) => {
    const { resource } = target;
    const format = reviewFormat(call, resource);
    const { object: question } = await admitRequest(admission, call, target, resource);
    assertValid({ group: resource.group, kind: "" }, "", resource.validate?.(question, undefined) ?? []);
    const status = await statusOf(question as T, call);
    return respond(call, resource, resource.type.conform({ ...question, ...blanked, status }), 201, format);
  };
}
