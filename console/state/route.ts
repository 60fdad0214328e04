// The address is the whole state of a view, so every view can be linked to: /console/TENANT/SECTION/RESOURCE/NAME?…
import { computed, signal } from "@preact/signals";
import type { ObjectMeta, ResourceRef } from "../../client/index.ts";
import { qualified, splitApiVersion } from "../../machinery/object.ts";

const BASE = "/console/";

type Parameters = Readonly<Record<string, string | undefined>>;

const address = signal(location.href);

export const route = computed(() => {
  const { pathname, searchParams: query } = new URL(address.value);
  const [tenant = "", section = "", resource = "", name = ""] = pathname
    .slice(BASE.length)
    .split("/")
    .map(decodeURIComponent);
  return { tenant, section, resource, name, query };
});

export function parameter(name: string): string {
  return route.value.query.get(name) ?? "";
}

export function linkTo(segments: readonly string[], parameters: Parameters = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value) query.set(name, value);
  return BASE + segments.map(encodeURIComponent).join("/") + (query.size ? `?${query}` : "");
}

/** `deployments.apps`: what an address calls a resource. */
export function resourceId({ plural, apiVersion }: ResourceRef): string {
  return qualified(plural, splitApiVersion(apiVersion).group);
}

function namespaceKey(): string {
  return `edgeplane.namespace ${route.value.tenant}`;
}

/** Keeps the chosen namespace, also across views that have none. */
export function listLink(resource: ResourceRef, section: "browse" | "create" = "browse"): string {
  return linkTo([route.value.tenant, section, resourceId(resource)], {
    namespace: parameter("namespace") || (sessionStorage.getItem(namespaceKey()) ?? ""),
  });
}

export function objectLink(resource: ResourceRef, { name = "", namespace }: ObjectMeta, tab?: string): string {
  return linkTo([route.value.tenant, "browse", resourceId(resource), name], { namespace, tab });
}

/** While this is set, leaving by a link or closing the tab asks first. The text is kept as a draft all the same. */
export const hasUnsavedText = signal(false);

export function navigate(link: string): void {
  if (hasUnsavedText.value && !confirm("Leave without saving? Your text is kept as a draft in this tab.")) return;
  history.pushState(null, "", link);
  address.value = location.href;
}

/** Changes parameters of this view, without a step for the Back button. */
export function setParameters(changes: Parameters): void {
  const url = new URL(location.href);
  if (changes.namespace !== undefined) sessionStorage.setItem(namespaceKey(), changes.namespace);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  replaceAddress(url.href);
}

export function replaceAddress(link: string): void {
  history.replaceState(null, "", link);
  address.value = location.href;
}

/** Makes plain links and the Back button change the view without loading the page again. */
export function followLinks(): void {
  addEventListener("popstate", () => {
    address.value = location.href;
  });
  addEventListener("beforeunload", (event) => {
    if (hasUnsavedText.value) event.preventDefault();
  });
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a")?.getAttribute("href") : undefined;
    if (!link?.startsWith(BASE) || event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    navigate(link);
  });
}
