import { disallowed, type FieldErrors, oneOf } from "../../../machinery/field-errors.ts";
import { parseFieldSelector, parseLabelSelector } from "../../../machinery/selectors/parse.ts";
import { badRequest } from "../../../machinery/status.ts";
import type { Range, Revision } from "../../../machinery/store/rpc.ts";
import type { Target } from "../../registry/target.ts";
import { parseContinuation } from "../../storage/continuation.ts";
import type { ListRequest } from "../../storage/list.ts";
import { rangeOf } from "../../storage/range.ts";
import { isSet } from "./info.ts";
import { assertValidOptions, integerParameter } from "./options.ts";

export type WatchOptions = {
  /** Default: the head. */
  readonly revision: Revision | undefined;
  readonly sendsInitialEvents: boolean;
  /** A bookmark ends the initial events. */
  readonly marksInitialEnd: boolean;
  readonly allowsBookmarks: boolean;
  readonly timeoutSeconds: number | undefined;
};

const MATCH = "resourceVersionMatch";

/** Nothing for `0`, which stands for any revision. */
export function revisionParameter(query: URLSearchParams): Revision | undefined {
  const text = query.get("resourceVersion");
  if (text && !/^\d{1,20}$/.test(text))
    throw badRequest(`invalid resource version: ${JSON.stringify(text)} is not a whole number`);
  return Number(text) || undefined;
}

export function selectedRange({ resource, namespace, name }: Target, query: URLSearchParams): Range {
  const labels = parseLabelSelector(query.get("labelSelector") ?? "");
  const fields = parseFieldSelector(query.get("fieldSelector") ?? "");
  // The legacy watch of one object names it in the path.
  return rangeOf(resource, namespace, {
    labels,
    fields: name ? [{ key: "metadata.name", operator: "In", values: [name] }, ...fields] : fields,
  });
}

function* validateList(query: URLSearchParams): FieldErrors {
  const match = query.get(MATCH);
  if (query.has("sendInitialEvents")) yield disallowed("sendInitialEvents", "sendInitialEvents is forbidden for list");
  if (!match) return;
  const version = query.get("resourceVersion");
  if (!version) yield disallowed(MATCH, "resourceVersionMatch is forbidden unless resourceVersion is provided");
  if (query.get("continue")) yield disallowed(MATCH, "resourceVersionMatch is forbidden when continue is provided");
  yield* oneOf(match, ["Exact", "NotOlderThan", ""], MATCH);
  if (match === "Exact" && version === "0")
    yield disallowed(MATCH, 'resourceVersionMatch "exact" is forbidden for resourceVersion "0"');
}

/** A list and a watch each use one of them, and refuse either if it is malformed. */
function boundsOf(query: URLSearchParams): { limit?: number; timeoutSeconds?: number } {
  return { limit: integerParameter(query, "limit"), timeoutSeconds: integerParameter(query, "timeoutSeconds") };
}

export function listOptions(query: URLSearchParams): ListRequest {
  const { limit: asked = 0 } = boundsOf(query);
  const limit = asked > 0 ? asked : undefined;
  assertValidOptions("ListOptions", validateList(query));
  const revision = revisionParameter(query);
  const token = query.get("continue");
  if (token && revision) throw badRequest("specifying resource version is not allowed when using continue");
  if (token) return { limit, continuation: parseContinuation(token) };
  const match = query.get(MATCH) || (limit ? "Exact" : "NotOlderThan");
  return match === "Exact" ? { limit, exactly: revision } : { limit, notOlderThan: revision };
}

function* validateWatch(query: URLSearchParams): FieldErrors {
  const match = query.get(MATCH) || undefined;
  if (query.has("sendInitialEvents") && match !== "NotOlderThan") {
    yield disallowed(MATCH, "sendInitialEvents requires setting resourceVersionMatch to NotOlderThan");
  }
  if (!match) return;
  if (!query.has("sendInitialEvents"))
    yield disallowed(MATCH, "resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided");
  yield* oneOf(match, ["NotOlderThan"], MATCH);
  if (query.get("continue")) yield disallowed(MATCH, "resourceVersionMatch is forbidden when continue is provided");
}

export function watchOptions(query: URLSearchParams): WatchOptions {
  assertValidOptions("ListOptions", validateWatch(query));
  const revision = revisionParameter(query);
  const isAsked = isSet(query.get("sendInitialEvents"));
  const allowsBookmarks = isSet(query.get("allowWatchBookmarks"));
  return {
    revision,
    sendsInitialEvents: query.has("sendInitialEvents") ? isAsked : revision === undefined,
    marksInitialEnd: isAsked && allowsBookmarks,
    allowsBookmarks,
    timeoutSeconds: boundsOf(query).timeoutSeconds || undefined,
  };
}
