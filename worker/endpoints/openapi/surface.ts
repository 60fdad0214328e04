import { builtinStruct } from "../../../apis/types.ts";
import { splitApiVersion } from "../../../machinery/object.ts";
import type { Resource, Verb } from "../../../machinery/resource.ts";
import { subresourcesOf } from "../../../machinery/resource-summary.ts";
import { customName } from "./custom-schemas.ts";
import type { Schemas } from "./schemas.ts";

/** A kind, and the name of its schema in the document. */
export type Payload = {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly name: string;
};

export type Endpoint = {
  readonly subresource: string;
  readonly verbs: readonly Verb[];
  readonly payload: Payload;
  /** A stream to a kubelet or a proxy, which carries no object. */
  readonly isConnection?: boolean;
};

/** All that a resource's paths need. It holds no schema, so a document can keep one for every resource. */
export type Surface = Pick<Resource, "group" | "version" | "apiVersion" | "kind" | "plural" | "isNamespaced"> & {
  readonly isBuiltin: boolean;
  /** The names of the schemas that its operations take and give, besides the object's own. */
  readonly names: Readonly<Record<"status" | "deleted" | "deleteOptions" | "patch", string>> & {
    readonly list: string | undefined;
    readonly watchEvent: string | undefined;
  };
  readonly endpoints: readonly Endpoint[];
};

export function isBuiltin(resource: Resource): boolean {
  return resource.type.protobuf !== undefined;
}

function builtinName(schemas: Schemas, kind: string, apiVersion = "v1"): string {
  return schemas.use(builtinStruct(apiVersion, kind));
}

export function surfaceOf(resource: Resource, schemas: Schemas): Surface {
  const { group, version, apiVersion, kind, plural, isNamespaced, verbs } = resource;
  const nameOf = (of: string): string =>
    isBuiltin(resource) ? builtinName(schemas, of, apiVersion) : customName(resource, of);
  const payload = { group, version, kind, name: nameOf(kind) };

  const subresources = subresourcesOf(resource).map((subresource): Endpoint => {
    const endpoint = { subresource: subresource.name, verbs: subresource.verbs };
    if (subresource.apiVersion === apiVersion && subresource.kind === kind) return { ...endpoint, payload };
    // Kubernetes defines no kind in a custom group, so such an answer goes without a schema, as a stream does.
    const isUndefinedKind = !isBuiltin(resource) && subresource.apiVersion === apiVersion;
    const isConnection = isUndefinedKind || subresource.kind.endsWith("Options");
    const name = isConnection ? "" : builtinName(schemas, subresource.kind, subresource.apiVersion);
    return {
      ...endpoint,
      isConnection,
      payload: { ...splitApiVersion(subresource.apiVersion), kind: subresource.kind, name },
    };
  });

  return {
    ...{ group, version, apiVersion, kind, plural, isNamespaced },
    isBuiltin: isBuiltin(resource),
    names: {
      list: verbs.includes("list") ? nameOf(resource.listKind) : undefined,
      watchEvent: isBuiltin(resource) ? builtinName(schemas, "WatchEvent") : undefined,
      status: builtinName(schemas, "Status"),
      deleted: resource.returnsDeleted ? payload.name : builtinName(schemas, "Status"),
      deleteOptions: builtinName(schemas, "DeleteOptions"),
      patch: builtinName(schemas, "Patch"),
    },
    endpoints: [{ subresource: "", verbs, payload }, ...subresources],
  };
}
