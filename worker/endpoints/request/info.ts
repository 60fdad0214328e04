import { exportPath } from "../../../apis/kcp/exports.ts";
import { badRequest } from "../../../machinery/status.ts";

/** What a request asks for, in the words of RBAC and audit. Parts that it does not name are empty. */
export interface RequestInfo {
  readonly url: URL;
  /** From `/clusters/NAME`. */
  readonly tenant: string | undefined;
  /** From `/services/apiexport/PROVIDER/EXPORT`. Below `clusters/*`, the tenant is the provider. */
  readonly export:
    | { readonly provider: string; readonly export: string; readonly isAcrossConsumers: boolean }
    | undefined;
  /** All up to and including `/clusters/NAME`, or empty. A path that goes back to the client starts with it. */
  readonly prefix: string;
  /** Without the prefix or a closing slash. */
  readonly path: string;
  readonly isResourceRequest: boolean;
  /** A Kubernetes verb, or the HTTP method in lower case. */
  readonly verb: string;
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly subresource: string;
  /** For a Namespace, its own name. */
  readonly namespace: string;
  readonly name: string;
  /** Whether the path is of the form `namespaces/NAMESPACE/RESOURCE`. */
  readonly isInNamespace: boolean;
  /** Segments after the subresource, as `proxy` has them. */
  readonly rest: readonly string[];
}

const VERBS: Readonly<Record<string, string>> = {
  POST: "create",
  GET: "get",
  HEAD: "get",
  PUT: "update",
  PATCH: "patch",
  DELETE: "delete",
};
const NAMESPACE_SUBRESOURCES = ["status", "finalize"];

/** A boolean parameter, as Kubernetes reads it: anything but `0` and `false` is true. */
export function isSet(value: string | null): boolean {
  return value !== null && value !== "0" && value.toLowerCase() !== "false";
}

function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    throw badRequest("the URL's path has an invalid escape");
  }
}

function verbOf(method: string, name: string, query: URLSearchParams): string {
  const verb = VERBS[method] ?? "";
  if (name) return verb;
  if (verb === "get") return isSet(query.get("watch")) ? "watch" : "list";
  return verb === "delete" ? "deletecollection" : verb;
}

function takeExport(segments: string[]): RequestInfo["export"] {
  const [first, second, provider, name, clusters, consumer] = segments;
  if (first !== "services" || second !== "apiexport" || !provider || !name || clusters !== "clusters" || !consumer)
    return undefined;
  segments.splice(0, 4);
  return { provider, export: name, isAcrossConsumers: consumer === "*" };
}

export function requestInfoOf({ url: href, method }: Request): RequestInfo {
  const url = new URL(href);
  const segments = decodePath(url.pathname).split("/").slice(1);
  if (segments.at(-1) === "") segments.pop();
  const exported = takeExport(segments);
  const named = segments[0] === "clusters" && segments[1] ? segments.splice(0, 2)[1] : undefined;
  const tenant = exported?.isAcrossConsumers ? exported.provider : named;
  const prefix = named ? `${exported ? exportPath(exported.provider, exported.export) : ""}/clusters/${named}` : "";
  const path = `/${segments.join("/")}`;

  const [root, ...below] = segments;
  const [group = "", version = "", ...parts] = root === "api" ? ["", ...below] : root === "apis" ? below : [];
  const isResourceRequest = parts.length > 0;
  const isLegacyWatch = parts[0] === "watch" && parts.length > 1 && method === "GET";
  if (isLegacyWatch) parts.shift();
  const namespace = (parts[0] === "namespaces" && parts[1]) || "";
  const isInNamespace =
    parts[0] === "namespaces" && parts.length > 2 && !NAMESPACE_SUBRESOURCES.includes(parts[2] ?? "");
  const [plural = "", name = "", subresource = "", ...rest] = isInNamespace ? parts.slice(2) : parts;
  const verb = !isResourceRequest
    ? method.toLowerCase()
    : isLegacyWatch
      ? "watch"
      : verbOf(method, name, url.searchParams);
  return {
    url,
    tenant,
    export: exported,
    prefix,
    path,
    isResourceRequest,
    verb,
    group,
    version,
    plural,
    subresource,
    namespace,
    name,
    isInNamespace,
    rest,
  };
}
