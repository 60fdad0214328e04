import type { JsonObject } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { withMetadata } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { Shape } from "../../machinery/shape.ts";
import { badRequest } from "../../machinery/status.ts";
import type { AdmissionAttributes } from "../contracts/admission.ts";
import type { Call } from "../contracts/call.ts";

/** What a path names. Parts that it does not name are empty. */
export type Target<T extends KubeObject = KubeObject> = {
  readonly resource: Resource<T>;
  readonly namespace: string;
  readonly name: string;
  readonly subresource: string;
};

export type WriteOptions = {
  readonly isDryRun: boolean;
  readonly manager: string;
  /** The options as admission shows them, without kind and apiVersion. */
  readonly shown: JsonObject;
};

/** The object with the path's namespace, if it agrees with the path. */
export function placed<T extends KubeObject>(object: T, { resource, namespace, name }: Target): T {
  const { metadata } = object;
  if (resource.isNamespaced && metadata.namespace && metadata.namespace !== namespace) {
    throw badRequest("the namespace of the provided object does not match the namespace sent on the request");
  }
  if (name && !metadata.name)
    throw badRequest(`the name of the object (${name} based on URL) was undeterminable: name must be provided`);
  if (name && metadata.name !== name) {
    throw badRequest(`the name of the object (${metadata.name}) does not match the name on the URL (${name})`);
  }
  return withMetadata(object, { namespace: namespace || undefined });
}

const OPTIONS_KINDS = { CREATE: "CreateOptions", UPDATE: "UpdateOptions", DELETE: "DeleteOptions", CONNECT: undefined };

export function admissionRequest(
  call: Call,
  operation: keyof typeof OPTIONS_KINDS,
  { resource, namespace, name, subresource }: Target,
  { isDryRun, shown }: Omit<WriteOptions, "manager">,
  { object, previous, shape = resource }: { object?: KubeObject; previous?: KubeObject; shape?: Shape },
): AdmissionAttributes {
  const options = { ...shown, kind: OPTIONS_KINDS[operation], apiVersion: "meta.k8s.io/v1" };
  name ||= object?.metadata.name ?? "";
  return { call, operation, resource, subresource, shape, namespace, name, object, previous, options, isDryRun };
}

/** How an endpoint shows an object, and takes a changed one back. All but `scale` show it as it is. */
export interface SubresourceView {
  readonly shape: Shape;
  show(object: KubeObject): KubeObject;
  /** Refuses a GET of an object that lacks what this endpoint shows. A write may supply it. */
  assertReadable?(object: KubeObject): void;
  /** With the owners of the shown fields, for a write to start from. */
  showOwned(object: KubeObject): KubeObject;
  absorb(shown: KubeObject, object: KubeObject): KubeObject;
}
