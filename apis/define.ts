import { apiVersionOf, type KubeObject } from "../machinery/object.ts";
import { ALL_VERBS, type Resource, type Strategy, type Verb } from "../machinery/resource.ts";
import type { ObjectType } from "../machinery/schema/object-type.ts";
import { builtinType } from "./types.ts";

export interface Definition<T extends KubeObject> extends Strategy<T> {
  readonly group: string;
  /** Default: v1. */
  readonly version?: string;
  readonly kind: string;
  readonly names: {
    readonly plural: string;
    readonly short?: readonly string[];
    readonly categories?: readonly string[];
  };
  readonly scope: "Namespaced" | "Cluster";
  readonly verbs?: readonly Verb[];
  readonly deprecation?: string;
  /** Only for a kind that Kubernetes does not have. */
  readonly type?: ObjectType<T>;
}

export function defineResource<T extends KubeObject>({
  names,
  scope,
  type,
  ...definition
}: Definition<T>): Resource<T> {
  const { group, version = "v1", kind, verbs = ALL_VERBS } = definition;
  const apiVersion = apiVersionOf(group, version);
  return {
    ...definition,
    version,
    apiVersion,
    verbs,
    listKind: `${kind}List`,
    plural: names.plural,
    singular: kind.toLowerCase(),
    shortNames: names.short,
    categories: names.categories,
    isNamespaced: scope === "Namespaced",
    type: type ?? builtinType<T>(apiVersion, kind),
  };
}
