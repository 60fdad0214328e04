import { parseFieldSelector } from "../../../machinery/selectors/parse.ts";
import type { Access } from "../../auth/rbac/access.ts";
import { pinned } from "../../storage/range.ts";
import type { RequestInfo } from "./info.ts";

/** A list or watch that selects one name asks for no more than that object. A bad selector is the endpoint's to refuse. */
function selectedName({ verb, url }: RequestInfo): string {
  const selector = verb === "list" || verb === "watch" ? url.searchParams.get("fieldSelector") : null;
  try {
    return (selector && pinned(parseFieldSelector(selector), "metadata.name")) || "";
  } catch {
    return "";
  }
}

export function accessOf(info: RequestInfo): Access {
  const { isResourceRequest, verb, path, group, plural, subresource, namespace, name } = info;
  return isResourceRequest
    ? { verb, group, plural, subresource, namespace, name: name || selectedName(info) }
    : { verb, path };
}
