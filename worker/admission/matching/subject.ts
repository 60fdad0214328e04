import type { AdmissionRequest as ReviewRequest } from "../../../apis/generated/admission.v1.ts";
import type { GroupVersionKind } from "../../../machinery/generated/meta.v1.ts";
import type { JsonObject } from "../../../machinery/json.ts";
import { type KubeObject, splitApiVersion, withMetadata } from "../../../machinery/object.ts";
import { canonical, type Shape } from "../../../machinery/shape.ts";
import { internalError } from "../../../machinery/status.ts";
import type { AdmissionRequest } from "../../contracts/admission.ts";
import { namespaceOf, type Version } from "./rules.ts";

/** A request as a webhook or a policy sees it, in the version that it asked for. */
export interface Subject {
  readonly attributes: Omit<ReviewRequest, "uid" | "object" | "oldObject">;
  /** The kind of `object`, in the version that is shown. */
  readonly shape: Shape;
  readonly object: JsonObject | null;
  readonly oldObject: JsonObject | null;
  /** Takes a changed `object` back to the version of the request, pruned and defaulted. */
  restore(changed: JsonObject): Promise<KubeObject>;
}

/** The shape that is shown, and the way there and back. */
type Translation = { shape: Shape; convert(object: KubeObject, to: Shape): KubeObject | Promise<KubeObject> };

async function translationTo({ group, version, apiVersion }: Version, request: AdmissionRequest): Promise<Translation> {
  const { call, resource, shape } = request;
  // A Scale, like any other kind that only passes through, is the same in every version of its resource.
  if (apiVersion === resource.apiVersion || shape.kind !== resource.kind) return { shape, convert: (object) => object };
  const other = await request.catalog.find(call, { group, version, plural: resource.plural });
  const conversion = resource.conversion ?? other?.conversion;
  if (!other || !conversion) throw internalError(`a ${resource.kind} cannot be converted to ${apiVersion}`);
  return {
    shape: other,
    async convert(object, to) {
      const [converted = object] = await conversion.convert([object], to.apiVersion);
      return to.type.conform(converted);
    },
  };
}

function kindOf({ apiVersion, kind }: Shape): GroupVersionKind {
  return { ...splitApiVersion(apiVersion), kind };
}

export async function subjectOf(request: AdmissionRequest, version: Version): Promise<Subject> {
  const { call, resource, operation, name } = request;
  const { shape, convert } = await translationTo(version, request);
  const subResource = request.subresource || undefined;

  async function show(object: KubeObject | undefined): Promise<JsonObject | null> {
    if (!object) return null;
    const { kind, apiVersion, type } = request.shape;
    return convert(type.conform({ ...object, kind, apiVersion }), shape);
  }

  return {
    attributes: {
      kind: kindOf(shape),
      resource: { group: version.group, version: version.version, resource: resource.plural },
      subResource,
      requestKind: kindOf(request.shape),
      requestResource: { group: resource.group, version: resource.version, resource: resource.plural },
      requestSubResource: subResource,
      name: name || undefined,
      namespace: namespaceOf(request) || undefined,
      operation,
      userInfo: call.user,
      dryRun: request.isDryRun,
      options: operation === "CONNECT" ? null : request.options,
    },
    shape,
    object: await show(request.object),
    oldObject: await show(request.previous),
    // The options of a CONNECT have no metadata of their own, and plugins count on some.
    restore: async (changed) => withMetadata(await convert(canonical(shape, changed), request.shape), {}),
  };
}

/** Converts the request once for each version that is asked for. */
export function subjectsOf(request: AdmissionRequest): (version: Version) => Promise<Subject> {
  const subjects = new Map<string, Promise<Subject>>();
  return (version) => {
    const subject = subjects.get(version.apiVersion) ?? subjectOf(request, version);
    subjects.set(version.apiVersion, subject);
    return subject;
  };
}
