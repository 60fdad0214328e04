import { Client, type KubeObject, type ResourceClient, type WriteOptions } from "../../../client/index.ts";
import { withMetadata } from "../../../machinery/object.ts";

export type Written = { readonly object: KubeObject; readonly warnings: readonly string[] };

/** Updates `from`, or creates an object if there is none. */
export type Write = (draft: KubeObject, from: KubeObject | undefined, dryRun: boolean) => Promise<Written>;

/** The texts of a `Warning` header: `299 - "text", 299 - "text"`. */
function warningsOf({ headers }: Response): string[] {
  const quoted = (headers.get("warning") ?? "").matchAll(/"((?:[^"\\]|\\.)*)"/g);
  return [...quoted].map(([, text = ""]) => text.replace(/\\(.)/g, "$1"));
}

export function writer({ options }: Client, { ref, namespace }: ResourceClient<KubeObject>): Write {
  return async (draft, from, dryRun) => {
    let warnings: string[] = [];
    async function send(request: Request): Promise<Response> {
      const response = await (options.fetch ?? fetch)(request);
      warnings = warningsOf(response);
      return response;
    }
    const objects = new Client({ ...options, fetch: send }).resource(ref, namespace);
    const how: WriteOptions = { dryRun, fieldValidation: "Strict" };
    const object = await (from
      ? objects.update(withMetadata(draft, { resourceVersion: from.metadata.resourceVersion }), how)
      : objects.create(draft, how));
    return { object, warnings };
  };
}
