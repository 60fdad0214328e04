import {
  type APIBinding,
  type APIExport,
  type APIResourceSchema,
  type Claim,
  KCP_GROUP,
} from "../../apis/kcp/types.ts";
import { type ApiObject, customResource, type ResourceRef } from "../../client/ref.ts";
import { qualified } from "../../machinery/object.ts";
import { UsageError } from "../command.ts";

function refTo<T extends ApiObject>(version: string, kind: string): ResourceRef<T> {
  const plural = `${kind.toLowerCase()}s`;
  return customResource({ apiVersion: `${KCP_GROUP}/${version}`, kind, plural, isNamespaced: false });
}

export const apiResourceSchemas = refTo<APIResourceSchema>("v1alpha1", "APIResourceSchema");
export const apiExports = refTo<APIExport>("v1alpha2", "APIExport");
export const apiBindings = refTo<APIBinding>("v1alpha2", "APIBinding");

export const WRITING = { fieldManager: "edgeplane", fieldValidation: "Strict" } as const;

/** kcp's own command has a colon between the two. */
export function referenceOf(text: string): { path: string; name: string } {
  const [, path, name] = /^([^/:]+)[/:]([^/:]+)$/.exec(text) ?? [];
  if (!path || !name) throw new UsageError(`an export is named PROVIDER/EXPORT, not ${JSON.stringify(text)}`);
  return { path, name };
}

/** `RESOURCE[.GROUP][:VERB,…]`. */
export function parseClaim(text: string): Claim {
  const [, resource, group = "", verbs = "*"] = /^([a-z0-9-]+)(?:\.([a-z0-9.-]+))?(?::([a-z*,]+))?$/.exec(text) ?? [];
  if (!resource)
    throw new UsageError(`--claim must be like configmaps or deployments.apps:get,list, not ${JSON.stringify(text)}`);
  return { group, resource, verbs: verbs.split(",") };
}

export function printClaim({ group, resource, verbs }: Claim): string {
  return `${qualified(resource, group)}:${verbs.join(",")}`;
}
