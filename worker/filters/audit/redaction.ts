import { isObject, type Json, type JsonObject } from "../../../machinery/json.ts";
import { LAST_APPLIED } from "../../../machinery/metadata.ts";
import type { Subject } from "./policy.ts";

const SENSITIVE_KINDS: readonly unknown[] = ["Secret", "SecretList", "TokenRequest", "TokenReview"];
const IDENTIFYING_FIELDS = ["apiVersion", "kind", "metadata", "name", "namespace", "uid"];
const HARMLESS_ANNOTATION = /^(authorization\.k8s\.io|authentication\.(k8s\.io|kubernetes\.io|edgeplane\.dev))\//;

/**
 * Whether the bodies may hold a credential. Then neither is recorded whatever the policy says, nor is anything that may
 * quote them: the message of a refusal, or what admission annotated.
 */
export function isSensitive({ isResourceRequest, group, plural, subresource }: Subject): boolean {
  if (!isResourceRequest || plural === "secrets" || plural === "tokenreviews") return true;
  return (
    /^(token|proxy|snapshot|restore)/.test(subresource) || (group.endsWith(".edgeplane.dev") && plural !== "tenants")
  );
}

export function isHarmless(annotation: string): boolean {
  return HARMLESS_ANNOTATION.test(annotation);
}

/** Kubernetes reads no token from a URL, but a client may put one there all the same. */
export function withoutTokens(search: string): string {
  return search.replace(/([?&][\w-]*token=)[^&]*/gi, "$1REDACTED");
}

/** Empties sensitive objects that were sent to another resource, or that another object holds. */
export function redacted(value: Json, omitsManagedFields: boolean): Json {
  if (Array.isArray(value)) return value.map((item) => redacted(item, omitsManagedFields));
  if (!isObject(value)) return value;
  const isEmptied = SENSITIVE_KINDS.includes(value.kind);
  const isKept = (key: string, item: Json): boolean => {
    if (isEmptied && !IDENTIFYING_FIELDS.includes(key)) return false;
    if (key === LAST_APPLIED) return !SENSITIVE_KINDS.some((kind) => String(item).includes(`"${kind}"`));
    return !(omitsManagedFields && key === "managedFields");
  };
  const kept = Object.entries(value).flatMap(([key, item]) =>
    item !== undefined && isKept(key, item) ? [[key, redacted(item, omitsManagedFields)]] : [],
  );
  return Object.fromEntries(kept) as JsonObject;
}
