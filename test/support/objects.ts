// Paths and small objects that tests of the stores share.
import type { Answer, Api, Body } from "./api.ts";

export const NAMESPACES = "/api/v1/namespaces";

export const configMaps = (namespace = "default"): string => `${NAMESPACES}/${namespace}/configmaps`;
export const leases = (namespace = "default"): string => `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;

/** Valid as a ConfigMap and as a Lease. */
export function named(name: string, metadata: object = {}): Body {
  return { metadata: { name, ...metadata } };
}

export function ownedBy({ apiVersion, kind, metadata: { name, uid } }: Body): object {
  return { ownerReferences: [{ apiVersion, kind, name, uid, blockOwnerDeletion: true }] };
}

export function namesOf({ items }: Body): string[] {
  return items.map(({ metadata }: Body) => metadata.name);
}

export async function untilGone(api: Api, path: string): Promise<void> {
  await api.until(path, ({ status }) => status === 404);
}

/** Runs `act` for each number below `count`, a few at a time. */
export async function repeat(count: number, act: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < count) await act(next++);
  };
  await Promise.all(Array.from({ length: 16 }, work));
}

export const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
export const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";

export function widget(name: string, metadata: object = {}): Body {
  return { apiVersion: "example.com/v1", kind: "Widget", ...named(name, metadata) };
}

export function defineWidgets(api: Api, group = "example.com"): Promise<Answer> {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const spec = { group, scope: "Namespaced", names: { plural: "widgets", kind: "Widget" }, versions };
  return api.post(CRDS, { ...named(`widgets.${group}`), spec });
}
