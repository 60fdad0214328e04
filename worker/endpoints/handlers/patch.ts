import { decodeJson } from "../../../machinery/codecs/json.ts";
import { unfit } from "../../../machinery/codecs/mismatch.ts";
import { type FieldErrors, invalid } from "../../../machinery/field-errors.ts";
import { isObject, type Json } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { applyConfiguration, hasForbiddenNull, trackUpdate, type Writer } from "../../../machinery/ownership/index.ts";
import { applyJsonPatch } from "../../../machinery/patch/json-patch.ts";
import { applyMergePatch } from "../../../machinery/patch/merge-patch.ts";
import { applyStrategicPatch } from "../../../machinery/patch/strategic.ts";
import { canonical, type Shape } from "../../../machinery/shape.ts";
import {
  assertValid,
  badRequest,
  hasReason,
  invalidObject,
  StatusError,
  unclassified,
  unsupportedMediaType,
} from "../../../machinery/status.ts";
import type { Registry } from "../../registry/index.ts";
import type { Target } from "../../registry/target.ts";
import type { Proposal } from "../../registry/update.ts";
import type { ApiCall } from "../request/call.ts";
import { asShape, bodyText, readYaml } from "../request/decode.ts";
import { contentTypeOf } from "../request/media.ts";
import type { RequestOptions } from "../request/options.ts";

import { DECODING, decodeWithRoom } from "../request/room.ts";
import { Strictness } from "../request/strictness.ts";

const JSON_PATCH = "application/json-patch+json";
const MERGE_PATCH = "application/merge-patch+json";
const STRATEGIC_PATCH = "application/strategic-merge-patch+json";
export const APPLY_PATCH = "application/apply-patch+yaml";

/** Custom resources have no patch strategies, so they take no strategic merge patch. */
export function patchTypeOf({ request }: ApiCall, { resource }: Target): string {
  const accepted = [JSON_PATCH, MERGE_PATCH, ...(resource.definedBy ? [] : [STRATEGIC_PATCH]), APPLY_PATCH];
  const type = contentTypeOf(request);
  if (accepted.includes(type)) return type;
  const { code, reason, message } = unsupportedMediaType(accepted);
  throw new StatusError(code, reason, message, [STRATEGIC_PATCH, ""].includes(type) ? undefined : {});
}

/** What a body would be refused for with a 400 is the patch's fault when a patch led to it. */
function decodePatched(call: ApiCall, shape: Shape, patched: Json, strictness: Strictness, text: string): KubeObject {
  try {
    const object = asShape(shape, patched, strictness);
    if (!shape.definedBy) strictness.sortUnknown();
    strictness.settle(call, (faults) => unfit(shape, `strict decoding error: ${faults}`));
    return object;
  } catch (error) {
    if (!hasReason(error, "BadRequest")) throw error;
    throw invalidObject({ group: "", kind: "" }, "", [invalid("patch", text, error.message)]);
  }
}

export async function patchProposal(
  registry: Registry,
  call: ApiCall,
  target: Target,
  shape: Shape,
  type: string,
  options: RequestOptions,
): Promise<Proposal> {
  const text = await bodyText(call);
  const strictness = new Strictness(options.fieldValidation);
  const patch = await decodeWithRoom(call, text.length, DECODING.json, () => decodeJson(text, strictness.onDuplicate));
  if (type === JSON_PATCH) strictness.checkOperations(patch, text);
  const patched = (live: KubeObject): Json => {
    if (type === JSON_PATCH) return applyJsonPatch(live, patch);
    return type === MERGE_PATCH ? applyMergePatch(live, patch) : applyStrategicPatch(live, patch, shape.type.schema);
  };
  return {
    propose: (live) =>
      trackUpdate(
        live,
        decodePatched(call, shape, patched(live), strictness, text),
        registry.fieldWriter(call, target, shape, options.manager),
      ),
  };
}

/** Kubernetes answers every applied value that does not fit its type with a 500. */
function decodeApplied(shape: Shape, merged: KubeObject): KubeObject {
  try {
    return canonical(shape, merged);
  } catch (error) {
    throw hasReason(error, "BadRequest") ? unclassified(`failed to convert new object: ${error.message}`) : error;
  }
}

/** Any other write to a custom object drops the nulls that its schema does not allow. An apply is judged with them. */
function faultsWithNulls(
  { resource, subresource }: Target,
  merged: KubeObject,
  live: KubeObject,
  writer: Writer,
): FieldErrors {
  const status = resource.subresources?.status;
  const written = subresource
    ? { ...live, status: merged.status ?? undefined }
    : status
      ? { ...merged, status: live.status }
      : merged;
  if (!hasForbiddenNull(written, writer.schema)) return [];
  const object = resource.defaults?.(written) ?? written;
  const previous = live.metadata.uid ? live : undefined;
  return (subresource ? status?.validateUpdate?.(object, live) : resource.validate?.(object, previous)) ?? [];
}

export async function applyProposal(
  registry: Registry,
  call: ApiCall,
  target: Target,
  shape: Shape,
  options: RequestOptions,
): Promise<Proposal> {
  const strictness = new Strictness(options.fieldValidation);
  const bytes = await call.body.bytes();
  const applied = await decodeWithRoom(call, bytes.length, DECODING.yaml, () => readYaml(bytes, strictness));
  if (!isObject(applied)) throw badRequest("error decoding patch: an apply patch must be an object");
  if (applied.apiVersion !== shape.apiVersion || applied.kind !== shape.kind) {
    throw badRequest(`an apply patch here must have apiVersion ${shape.apiVersion} and kind ${shape.kind}`);
  }
  strictness.settle(call, (faults) =>
    badRequest(`error strict decoding YAML: error converting YAML to JSON: ${faults}`),
  );
  return {
    createsMissing: true,
    async propose(live) {
      const writer = registry.fieldWriter(call, target, shape, options.manager);
      const merged = await applyConfiguration(live, applied, writer, options.isForced);
      const object = decodeApplied(shape, merged);
      if (target.resource.definedBy && target.subresource !== "scale")
        assertValid(target.resource, target.name, faultsWithNulls(target, merged, live, writer));
      return object;
    },
  };
}
