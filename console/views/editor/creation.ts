// Creates the objects of an editor's text, one for each document, in order.

import type { ResourceClient, ResourceRef } from "../../../client/index.ts";
import type { Json } from "../../../machinery/json.ts";
import { deepEqual, isObject, own, valueAt } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import type { Hunk } from "../../../machinery/object-diff.ts";
import { diffObjects } from "../../../machinery/object-diff.ts";
import { StatusError } from "../../../machinery/status.ts";
import type { OpenTenant } from "../../state/tenant.ts";
import { documentsOf, readObject } from "../../yaml/draft.ts";
import type { Verdict } from "./write.ts";
import { failureOf, writer } from "./write.ts";

export type Creation = {
  readonly verdict?: Verdict;
  readonly created: readonly { readonly ref: ResourceRef; readonly object: KubeObject }[];
  /** After a failure halfway: the documents that have not been created. */
  readonly rest?: string;
};

function contains(whole: Json | undefined, part: Json | undefined): boolean {
  if (typeof part !== "object" || part === null) return part === null || deepEqual(whole, part);
  const fields: Record<string, Json | undefined> = typeof whole === "object" ? { ...(whole as object) } : {};
  return Object.entries(part).every(([key, value]) => contains(own(fields, key), value));
}

/** The object, if a create whose answer was lost did store it. A browser may also send such a request twice. */
async function storedAnyway(
  objects: ResourceClient<KubeObject>,
  { stringData, ...sent }: KubeObject,
): Promise<KubeObject | undefined> {
  const stored = sent.metadata.name ? await objects.get(sent).catch(() => undefined) : undefined;
  const encoded = Object.entries(isObject(stringData) ? stringData : {}).map(([key, text]) => [
    key,
    new TextEncoder().encode(String(text)).toBase64(),
  ]);
  return contains(stored, sent) && contains(stored?.data, Object.fromEntries(encoded)) ? stored : undefined;
}

/** A dry run cannot see the namespace or the CRD that an earlier document would have made. */
function dependsOn({ kind, metadata }: KubeObject, earlier: KubeObject): boolean {
  if (earlier.kind === "Namespace") return earlier.metadata.name === metadata.namespace;
  return earlier.kind === "CustomResourceDefinition" && valueAt(earlier.spec, ["names", "kind"]) === kind;
}

async function resourceOf(
  { client, resources }: OpenTenant,
  { apiVersion = "", kind = "" }: KubeObject,
): Promise<ResourceRef> {
  const isIt = (one: ResourceRef): boolean => one.apiVersion === apiVersion && one.kind === kind;
  const resource = resources.find(isIt) ?? (await client.discover()).resources.find(isIt);
  if (resource) return resource;
  const causes = [{ field: "kind", message: `this tenant serves no kind "${kind}" in "${apiVersion}"` }];
  throw new StatusError(422, "Invalid", "the text is not valid", { causes });
}

export async function createAll(
  tenant: OpenTenant,
  namespace: string,
  text: string,
  dryRun: boolean,
): Promise<Creation> {
  const documents = documentsOf(text);
  const [sent, created, warnings, hunks]: [KubeObject[], Creation["created"][number][], string[], Hunk[]] = [
    [],
    [],
    [],
    [],
  ];
  if (!documents.length)
    return { created, verdict: failureOf(text, text, new Error("The text has no object."), dryRun) };
  for (const [index, document] of documents.entries()) {
    try {
      const object = readObject(document.text, undefined);
      const isUnchecked = dryRun && sent.some((earlier) => dependsOn(object, earlier));
      sent.push(object);
      if (isUnchecked) {
        warnings.push(
          `${object.kind} ${object.metadata.name} needs an object above it, so it is checked only when it is created.`,
        );
        hunks.push(...diffObjects(undefined, object));
        continue;
      }
      const ref = await resourceOf(tenant, object);
      const written = await writer(tenant.client, ref, namespace)(object, undefined, dryRun).catch(async (error) => {
        const mayBeStored =
          !dryRun && (!(error instanceof StatusError) || error.code > 500 || error.reason === "AlreadyExists");
        const stored = mayBeStored && (await storedAnyway(tenant.client.resource(ref, namespace), object));
        if (!stored) throw error;
        return { object: stored, warnings: [] };
      });
      warnings.push(...written.warnings);
      if (dryRun) hunks.push(...diffObjects(undefined, written.object));
      else created.push({ ref, object: written.object });
    } catch (error) {
      if (!created.length) return { created, verdict: failureOf(text, document.text, error, dryRun) };
      const remaining = documents.slice(index).map((one) => one.text.replace(/^\n+/, ""));
      const rest = remaining.join("");
      const done = created.map(({ object }) => `${object.kind} ${object.metadata.name} was created.`);
      return {
        created,
        rest,
        verdict: { ...failureOf(rest, remaining[0] ?? "", error, dryRun), heading: "Partly created", warnings: done },
      };
    }
  }
  return { created, verdict: dryRun ? { text, heading: "Dry run", problems: [], hunks, warnings } : undefined };
}
