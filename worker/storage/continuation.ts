import * as v from "valibot";
import { badRequest } from "../../machinery/status.ts";

const count = v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(0)));
const ContinuationSchema = v.object({ revision: count, after: v.string(), remaining: count });

/** Where a list goes on. `after` is relative to the list's prefix, so that a forged token cannot leave it. */
export type Continuation = v.InferOutput<typeof ContinuationSchema>;

export function printContinuation(continuation: Continuation): string {
  return new TextEncoder().encode(JSON.stringify(continuation)).toBase64({ alphabet: "base64url", omitPadding: true });
}

export function parseContinuation(token: string): Continuation {
  try {
    const text = new TextDecoder().decode(Uint8Array.fromBase64(token, { alphabet: "base64url" }));
    return v.parse(ContinuationSchema, JSON.parse(text));
  } catch {
    throw badRequest("invalid continue token: it is not one that this server gave");
  }
}
