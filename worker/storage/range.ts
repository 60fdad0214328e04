import { own } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { Requirement, Selector } from "../../machinery/selectors/selector.ts";
import { badRequest } from "../../machinery/status.ts";
import { resourcePrefix } from "../../machinery/store/keys.ts";
import type { Range } from "../../machinery/store/rpc.ts";

export type Selectors = { readonly labels?: Selector; readonly fields?: Selector };

function storedField(resource: Resource, requirement: Requirement): Requirement {
  const { key } = requirement;
  const alias = own(resource.fieldAliases, key);
  if (alias) return { ...requirement, key: alias };
  // A cluster-scoped kind that lists fields of its own does not list a namespace.
  const hasNamespace = resource.isNamespaced || !resource.fields;
  if (key === "metadata.name" || (key === "metadata.namespace" && hasNamespace) || own(resource.fields, key))
    return requirement;
  throw badRequest(`field label not supported: ${key}`);
}

/** The one value that a selector allows a field, if it is fit to be part of a key. */
export function pinned(selector: Selector, field: string): string | undefined {
  const [value] = selector.find(({ key, operator }) => key === field && operator === "In")?.values ?? [];
  return value && !value.includes("/") ? value : undefined;
}

/** The narrowest range that holds what the selectors pick. */
export function rangeOf(
  resource: Resource,
  inNamespace: string,
  { labels = [], fields: asked = [] }: Selectors,
): Range {
  const { copies } = resource;
  // A copy's key starts with its tenant, so there a namespace is one more field.
  const within: Selector =
    copies && inNamespace ? [{ key: "metadata.namespace", operator: "In", values: [inNamespace] }] : [];
  const fields = [...within, ...asked].map((requirement) => storedField(resource, requirement));
  const namespace = resource.isNamespaced ? inNamespace || pinned(fields, "metadata.namespace") : "";
  const below = namespace === undefined ? "" : `${namespace}/${pinned(fields, "metadata.name") ?? ""}`;
  return {
    prefix: copies ? resourcePrefix(copies) : resourcePrefix(resource.conversion?.home ?? resource) + below,
    labels: labels.length ? labels : undefined,
    fields: fields.length ? fields : undefined,
  };
}
