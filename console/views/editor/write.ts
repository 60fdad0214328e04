import type { ResourceRef } from "../../../client/index.ts";
import { Client, type KubeObject, NetworkError, type WriteOptions } from "../../../client/index.ts";
import { withMetadata } from "../../../machinery/object.ts";
import type { Hunk } from "../../../machinery/object-diff.ts";
import { StatusError } from "../../../machinery/status.ts";
import type { Problem } from "../../yaml/problems.ts";
import { locate, problemsOf } from "../../yaml/problems.ts";

/** What the server said of `text`. */
export type Verdict = {
  readonly text: string;
  readonly heading: "Dry run" | "Refused" | "No answer" | "Partly created" | "Saved";
  readonly problems: readonly Problem[];
  /** Present if the text can be saved. */
  readonly hunks?: readonly Hunk[];
  readonly warnings?: readonly string[];
};

export type Written = { readonly object: KubeObject; readonly warnings: readonly string[] };

/** Updates `from`, or creates an object if there is none. */
export type Write = (draft: KubeObject, from: KubeObject | undefined, dryRun: boolean) => Promise<Written>;

/** The texts of a `Warning` header: `299 - "text", 299 - "text"`. */
function warningsOf({ headers }: Response): string[] {
  const quoted = (headers.get("warning") ?? "").matchAll(/"((?:[^"\\]|\\.)*)"/g);
  return [...quoted].map(([, text = ""]) => text.replace(/\\(.)/g, "$1"));
}

export function writer({ options }: Client, ref: ResourceRef, namespace?: string): Write {
  return async (draft, from, dryRun) => {
    let warnings: string[] = [];
    async function send(request: Request): Promise<Response> {
      const response = await (options.fetch ?? fetch)(request);
      warnings = warningsOf(response);
      return response;
    }
    const objects = new Client({ ...options, fetch: send, retries: 0 }).resource(ref, namespace);
    const how: WriteOptions = { dryRun, fieldValidation: "Strict" };
    const object = await (from
      ? objects.update(withMetadata(draft, { resourceVersion: from.metadata.resourceVersion }), how)
      : objects.create(draft, how));
    return { object, warnings };
  };
}

/** A write that got no answer may have been stored all the same. */
export function failureOf(text: string, document: string, error: unknown, dryRun: boolean): Verdict {
  const isUnanswered = error instanceof NetworkError || (error instanceof StatusError && error.code > 500);
  if (!isUnanswered) return { text, heading: "Refused", problems: locate(document, problemsOf(error)) };
  const doubt = dryRun ? "" : " Your change may have been stored all the same: preview again to find out.";
  return { text, heading: "No answer", problems: [{ message: `${error.message}.${doubt}` }] };
}
