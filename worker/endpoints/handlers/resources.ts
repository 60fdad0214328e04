import { own } from "../../../machinery/json.ts";
import { qualified } from "../../../machinery/object.ts";
import type { Resource, Verb } from "../../../machinery/resource.ts";
import { subresourcesOf } from "../../../machinery/resource-summary.ts";
import { badRequest, detailsOf, methodNotAllowed, noSuchPath, notFound } from "../../../machinery/status.ts";
import type { Admission } from "../../contracts/admission.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import type { ApiCall, Handler } from "../request/call.ts";
import type { RequestInfo } from "../request/info.ts";
import { admitConnect } from "./connect.ts";
import { asksForRootCa, type PublishRootCa } from "./root-ca.ts";

/** The verbs that a path has; none if there is no such path. */
function verbsAt(resource: Resource, { isInNamespace, name, subresource, rest }: RequestInfo): readonly Verb[] {
  if (resource.isNamespaced ? !isInNamespace && name : isInNamespace) return [];
  if (rest.length && subresource !== "proxy") return [];
  if (subresource) return subresourcesOf(resource).find((candidate) => candidate.name === subresource)?.verbs ?? [];
  const acrossNamespaces = resource.isNamespaced && !isInNamespace;
  const possible: Verb[] = name
    ? ["get", "update", "patch", "delete", "watch"]
    : acrossNamespaces
      ? ["list", "watch"]
      : ["list", "watch", "create", "deletecollection"];
  return resource.verbs.filter((verb) => possible.includes(verb));
}

interface ResourceHandlers {
  readonly catalog: Catalog;
  readonly admission: Admission;
  readonly publishRootCa?: PublishRootCa;
  readonly verbs: Readonly<Record<Verb, Handler>>;
  /** For what is not stored, by `plural.group/subresource`. The core group has no suffix. */
  readonly subresources: Readonly<Record<string, Handler>>;
}

/** Serves every path below a group and version. */
export async function serveResource(handlers: ResourceHandlers, call: ApiCall): Promise<Response> {
  const { info } = call;
  const { group, plural, name, subresource } = info;
  const resource = await handlers.catalog.find(call, info);
  const verbs = resource ? verbsAt(resource, info) : [];
  // Kubernetes names the resource in these refusals only if it is a custom one.
  const custom = resource?.definedBy ? resource : undefined;
  if (custom?.isNamespaced && !info.isInNamespace && !verbs.includes(info.verb as Verb))
    return new Response("404 page not found\n", {
      status: 404,
      headers: { "content-type": "text/plain; charset=utf-8" },
    });
  if (custom && verbs.length === 0 && subresource && custom.isNamespaced === info.isInNamespace)
    throw notFound(custom, name);
  if (!resource || verbs.length === 0) throw noSuchPath();
  const verb = verbs.find((candidate) => candidate === info.verb);
  if (!verb || (call.request.method === "HEAD" && subresource !== "proxy"))
    throw methodNotAllowed(custom && detailsOf(custom, ""));
  if (name === "." || name === ".." || name.includes("%"))
    throw badRequest(`Name parameter invalid: ${JSON.stringify(name)}`);
  if (resource.deprecation) call.warn(resource.deprecation);

  const action = own(handlers.subresources, qualified(plural, group) + (subresource && `/${subresource}`));
  if (!action && (own(resource.actions, subresource) || !resource.verbs.includes("watch"))) throw noSuchPath();
  const target = { resource, namespace: resource.isNamespaced ? info.namespace : "", name, subresource };
  if (asksForRootCa(call, target)) await handlers.publishRootCa?.(call, target);
  const declared = own(resource.actions, subresource);
  if (declared?.kind.endsWith("Options")) await admitConnect(handlers.admission, call, target, declared);
  return (action ?? handlers.verbs[verb])(call, target);
}
