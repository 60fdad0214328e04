import type { Json, JsonObject } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { assertValid } from "../../../machinery/status.ts";
import type { Handler } from "../handlers/verbs.ts";
import type { Exchange } from "../request/call.ts";
import { respond } from "../response/respond.ts";
import { admitRequest } from "./admit.ts";

/** The handler of a kind that is a question: it is answered with its `status` filled in, and never stored. */
export function review<T extends KubeObject>(
  statusOf: (question: T, exchange: Exchange) => Json | Promise<Json>,
  /** Parts of the question that the answer does not repeat. */
  blanked: JsonObject = {},
): Handler {
  return async (exchange, target) => {
    const { resource } = target;
    const { object: question } = await admitRequest(exchange, target, resource);
    assertValid({ group: resource.group, kind: "" }, "", resource.validate?.(question, undefined) ?? []);
    const status = await statusOf(question as T, exchange);
    return respond(exchange, resource, resource.type.conform({ ...question, ...blanked, status }), 201);
  };
}
