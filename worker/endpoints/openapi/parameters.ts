import type { JsonObject } from "../../../machinery/json.ts";
import type { Dialect } from "./schemas.ts";

const PARAMETERS = {
  name: ["string", "The name of the object."],
  namespace: ["string", "The namespace of the object."],
  pretty: ["string", "If 'true', the answer is indented."],

  allowWatchBookmarks: ["boolean", "Lets a watch send BOOKMARK events, which carry only a resourceVersion."],
  continue: ["string", "The token from the previous page of this list."],
  fieldSelector: ["string", "Keeps only the objects whose fields match."],
  labelSelector: ["string", "Keeps only the objects whose labels match."],
  limit: ["integer", "The most objects in one page."],
  resourceVersion: ["string", "The revision to read at, or to watch from."],
  resourceVersionMatch: ["string", "How resourceVersion applies: Exact or NotOlderThan."],
  sendInitialEvents: ["boolean", "Starts a watch with the objects that exist, followed by a bookmark."],
  timeoutSeconds: ["integer", "Ends the call after this many seconds."],
  watch: ["boolean", "Streams changes instead of listing."],

  dryRun: ["string", "With All, every step runs but nothing is stored."],
  fieldManager: ["string", "The name of whoever makes this change, for managedFields. An apply requires it."],
  fieldValidation: ["string", "What to do about unknown and duplicate fields: Ignore, Warn (the default) or Strict."],
  force: ["boolean", "Lets an apply take over fields that other managers own."],

  gracePeriodSeconds: ["integer", "Seconds before the object goes. Zero deletes it at once."],
  ignoreStoreReadErrorWithClusterBreakingPotential: ["boolean", "Accepted for compatibility; it has no effect."],
  orphanDependents: ["boolean", "Deprecated: use propagationPolicy."],
  propagationPolicy: ["string", "What becomes of dependents: Orphan, Background or Foreground."],
} as const;

export type ParameterName = keyof typeof PARAMETERS;

const SELECTING: readonly ParameterName[] = [
  "continue",
  "fieldSelector",
  "labelSelector",
  "limit",
  "resourceVersion",
  "resourceVersionMatch",
  "sendInitialEvents",
  "timeoutSeconds",
];

export const LISTING: readonly ParameterName[] = ["allowWatchBookmarks", ...SELECTING, "watch"];
export const WRITING: readonly ParameterName[] = ["dryRun", "fieldManager", "fieldValidation"];
export const PATCHING: readonly ParameterName[] = [...WRITING, "force"];
export const DELETING: readonly ParameterName[] = [
  "dryRun",
  "gracePeriodSeconds",
  "ignoreStoreReadErrorWithClusterBreakingPotential",
  "orphanDependents",
  "propagationPolicy",
];
export const DELETING_MANY: readonly ParameterName[] = [...DELETING, ...SELECTING];

export function parameter(name: ParameterName, dialect: Dialect): JsonObject {
  const [type, description] = PARAMETERS[name];
  const place = name === "name" || name === "namespace" ? { in: "path", required: true } : { in: "query" };
  const schema = { type, uniqueItems: true };
  return { name, ...place, description, ...(dialect === "v2" ? schema : { schema }) };
}
