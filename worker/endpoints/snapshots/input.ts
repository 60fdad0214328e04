import * as v from "valibot";
import { parseJson } from "../../../machinery/json.ts";
import { badRequest } from "../../../machinery/status.ts";

/** The refusal never quotes the text, which may be a Secret. */
export function parseAs<S extends v.GenericSchema>(schema: S, text: string, what: string): v.InferOutput<S> {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch {
    throw badRequest(`${what} is not JSON`);
  }
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw badRequest(`${what} is malformed: ${v.getDotPath(issue) ?? "it"} must be ${issue.expected ?? issue.type}`);
}
