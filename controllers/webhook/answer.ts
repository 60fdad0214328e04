import { isObject, type Json, type JsonObject, printJson } from "../../machinery/json.ts";
import { SyncError } from "./context.ts";

export type Answer = {
  readonly status: JsonObject | undefined;
  readonly children: readonly JsonObject[];
  readonly resyncAfterSeconds: number;
  readonly finalized: boolean;
};

export const MAX_CHILDREN = 500;
const FIELDS = ["status", "children", "resyncAfterSeconds", "finalized"];

export function badAnswer(message: string): SyncError {
  return new SyncError("InvalidAnswer", `the hook's answer is not valid: ${message}`);
}

/** A field may be absent or null, as hooks in Go leave them. */
export function readAnswer(body: Json): Answer {
  if (!isObject(body)) throw badAnswer("it must be a JSON object");
  // An error in the hook's own words must not be taken for a wish to have no children.
  if (Object.keys(body).length && !FIELDS.some((field) => field in body))
    throw badAnswer(`it has none of the fields ${FIELDS.join(", ")}: ${printJson(body).slice(0, 200)}`);
  const status = body.status ?? undefined;
  const children = body.children ?? [];
  const resyncAfterSeconds = body.resyncAfterSeconds ?? 0;
  const finalized = body.finalized ?? false;
  if (status !== undefined && !isObject(status)) throw badAnswer("status must be an object");
  if (!Array.isArray(children) || !children.every(isObject)) throw badAnswer("children must be a list of objects");
  if (children.length > MAX_CHILDREN) throw badAnswer(`a parent may have at most ${MAX_CHILDREN} children`);
  if (typeof resyncAfterSeconds !== "number") throw badAnswer("resyncAfterSeconds must be a number");
  if (typeof finalized !== "boolean") throw badAnswer("finalized must be true or false");
  return { status, children, resyncAfterSeconds, finalized };
}
