// The objects of `root` are restored into a server that is running, whose controllers act on each as it arrives.

import type { Tenant } from "../../apis/tenancy/schema.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Item } from "../../machinery/snapshot/format.ts";

export type RootItem = Item & { readonly object: KubeObject };

const ACCOUNT_ANNOTATION = "kubernetes.io/service-account.name";

export function tenantIn({ apiVersion, resource, object }: Item): Tenant | undefined {
  return apiVersion === "tenancy.edgeplane.dev/v1" && resource === "tenants" ? (object as Tenant) : undefined;
}

/**
 * Owners come before their dependents, which would otherwise be collected as garbage. Controllers come last, so that
 * they do not make anew what has yet to arrive. All else keeps its order, which has namespaces and CRDs first.
 */
export function inSafeOrder(items: readonly RootItem[]): RootItem[] {
  const byUid = new Map(items.map((item) => [item.object.metadata.uid, item]));
  const namespaces = new Map(
    items.filter(({ resource }) => resource === "namespaces").map((item) => [item.object.metadata.name, item]),
  );
  const definitions = new Map(
    items
      .filter(({ resource }) => resource === "customresourcedefinitions")
      .map((item) => [item.object.metadata.name, item]),
  );
  const accounts = new Map(
    items
      .filter(({ resource }) => resource === "serviceaccounts")
      .map((item) => [`${item.object.metadata.namespace}/${item.object.metadata.name}`, item]),
  );
  const seen = new Set<RootItem>();
  const ordered: RootItem[] = [];
  function add(item: RootItem | undefined): void {
    if (!item || seen.has(item)) return;
    seen.add(item);
    const { namespace, annotations, ownerReferences = [] } = item.object.metadata;
    add(namespaces.get(namespace));
    add(definitions.get(`${item.resource}.${item.apiVersion.split("/")[0]}`));
    // A token Secret gets its new token only if its account is there.
    if (item.resource === "secrets") add(accounts.get(`${namespace}/${annotations?.[ACCOUNT_ANNOTATION]}`));
    for (const { uid } of ownerReferences) add(byUid.get(uid));
    ordered.push(item);
  }
  for (const item of items) if (item.resource !== "webhookcontrollers") add(item);
  for (const item of items) add(item);
  return ordered;
}
