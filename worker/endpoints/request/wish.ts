import * as v from "valibot";
import { badRequest } from "../../../machinery/status.ts";
import type { ApiCall } from "./call.ts";
import { decodeBody } from "./decode.ts";

const MAX_MESSAGE_LENGTH = 256;

/** The body of a request to one of edgeplane's own paths, which is no Kubernetes object. */
export async function readWish<T>(call: ApiCall, schema: v.GenericSchema<unknown, T>): Promise<T> {
  const result = v.safeParse(schema, await decodeBody(call, {}), { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw badRequest(`${v.getDotPath(issue) ?? "the body"}: ${issue.message.slice(0, MAX_MESSAGE_LENGTH)}`);
}
