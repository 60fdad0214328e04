import { unwrap } from "../../../machinery/codecs/envelope.ts";
import { decodeJson } from "../../../machinery/codecs/json.ts";
import { Mismatch, unfit } from "../../../machinery/codecs/mismatch.ts";
import { decodeYaml, upToSecondDocument, yamlText } from "../../../machinery/codecs/yaml.ts";
import { invalid } from "../../../machinery/field-errors.ts";
import { deepEqual, isObject, type Json, textOf, valueAt } from "../../../machinery/json.ts";
import { type KubeObject, splitApiVersion, withMetadata } from "../../../machinery/object.ts";
import type { ObjectType } from "../../../machinery/schema/object-type.ts";
import { canonical, type Shape } from "../../../machinery/shape.ts";
import { withSortedKeys } from "../../../machinery/sorted-json.ts";
import { badRequest, invalidObject, unsupportedMediaType } from "../../../machinery/status.ts";
import type { ApiCall } from "./call.ts";
import { contentTypeOf, JSON_TYPE, PROTOBUF_TYPE, YAML_TYPE } from "./media.ts";

import { DECODING, decodeWithRoom } from "./room.ts";
import { type FieldValidation, Strictness } from "./strictness.ts";

const utf8 = new TextDecoder();

export async function bodyText({ body }: ApiCall): Promise<string> {
  return utf8.decode(await body.bytes());
}

/** Kubernetes turns YAML into JSON with sorted keys, which shows in fields that it keeps as they came. */
export function readYaml(bytes: Uint8Array, strictness?: Strictness): Json {
  return withSortedKeys(decodeYaml(upToSecondDocument(yamlText(bytes)), strictness?.onYamlDuplicate));
}

/** `convert` runs in the same step, so that the room covers what it adds. */
async function decodeInto<T>(
  call: ApiCall,
  { protobuf }: Pick<ObjectType<never>, "protobuf">,
  strictness: Strictness | undefined,
  convert: (value: Json) => T,
): Promise<T> {
  // `kubectl scale` sends JSON with no Content-Type.
  const contentType = contentTypeOf(call.request) || JSON_TYPE;
  const accepted = [JSON_TYPE, YAML_TYPE, ...(protobuf ? [PROTOBUF_TYPE] : [])];
  if (!accepted.includes(contentType)) throw unsupportedMediaType(accepted);
  const bytes = await call.body.bytes();
  const decode = (): Json => {
    if (contentType === JSON_TYPE) {
      const text = utf8.decode(bytes);
      if (protobuf) strictness?.follow(text);
      return decodeJson(text, strictness?.onDuplicate);
    }
    if (contentType === YAML_TYPE) return readYaml(bytes, strictness);
    const { apiVersion, kind, message } = unwrap(bytes);
    return { ...(protobuf?.decode(message) as object), apiVersion, kind };
  };
  return decodeWithRoom(call, bytes.length, contentType === YAML_TYPE ? DECODING.yaml : DECODING.json, () =>
    convert(decode()),
  );
}

export function decodeBody(
  call: ApiCall,
  type: Pick<ObjectType<never>, "protobuf">,
  strictness?: Strictness,
): Promise<Json> {
  return decodeInto(call, type, strictness, (value) => value);
}

function asSent<T extends KubeObject>(shape: Shape<T>, value: Json, strictness: Strictness): T {
  try {
    return canonical(shape, value, strictness.onUnknown, true);
  } catch (error) {
    // A custom kind's type does not know its own name.
    throw error instanceof Mismatch ? unfit(shape, error.fault) : error;
  }
}

/** The value as an object of the kind, if it does not claim to be of another. */
export function asShape<T extends KubeObject>(shape: Shape<T>, value: Json, strictness: Strictness): T {
  if (!isObject(value)) throw badRequest(`the body must be a ${shape.kind} object`);
  const { apiVersion, kind } = value;
  // Only a built-in kind can be told from the path alone.
  if (shape.definedBy && !kind) throw badRequest("Object 'Kind' is missing in the request's body");
  if (
    (apiVersion || shape.definedBy) &&
    apiVersion !== shape.apiVersion &&
    (!apiVersion || apiVersion !== shape.formerApiVersion)
  ) {
    throw badRequest(
      `the API version in the data (${textOf(apiVersion)}) does not match the expected API version (${shape.apiVersion})`,
    );
  }
  if (shape.definedBy && typeof kind === "string" && kind !== shape.kind) {
    const sent = { group: splitApiVersion(shape.apiVersion).group, kind };
    const name = textOf(valueAt(value, ["metadata", "name"]));
    throw invalidObject(sent, name, [invalid("kind", kind, `must be ${shape.kind}`)]);
  }
  if (kind && kind !== shape.kind) throw badRequest(`${textOf(kind)} cannot be handled as a ${shape.kind}`);
  const object = asSent(shape, value, strictness);
  // The canonical form omits empty lists, but this one asks to clear the entries.
  const clearsOwners = deepEqual(valueAt(value, ["metadata", "managedFields"]), []);
  return clearsOwners ? withMetadata(object, { managedFields: [] }) : object;
}

/** The request's body as an object of the kind, in canonical form and with its defaults. */
export async function readObject<T extends KubeObject>(
  call: ApiCall,
  shape: Shape<T>,
  fieldValidation: FieldValidation,
): Promise<T> {
  const strictness = new Strictness(fieldValidation);
  const object = await decodeInto(call, shape.type, strictness, (value) => asShape(shape, value, strictness));
  strictness.settle(call, (faults) => unfit(shape, `strict decoding error: ${faults}`));
  return object;
}
