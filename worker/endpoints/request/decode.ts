import { unwrap } from "../../../machinery/codecs/envelope.ts";
import { decodeJson } from "../../../machinery/codecs/json.ts";
import { decodeYaml, yamlText } from "../../../machinery/codecs/yaml.ts";
import { invalid } from "../../../machinery/field-errors.ts";
import { deepEqual, isObject, type Json, textOf, valueAt } from "../../../machinery/json.ts";
import { type KubeObject, splitApiVersion, withMetadata } from "../../../machinery/object.ts";
import type { ObjectType } from "../../../machinery/schema/object-type.ts";
import { canonical, type Shape } from "../../../machinery/shape.ts";
import { badRequest, invalidObject, unsupportedMediaType } from "../../../machinery/status.ts";
import type { Call } from "../../contracts/call.ts";
import type { ApiCall } from "./call.ts";
import { contentTypeOf, JSON_TYPE, PROTOBUF_TYPE, YAML_TYPE } from "./media.ts";
import { DECODING, decodeWithRoom } from "./room.ts";

export type FieldValidation = "Ignore" | "Warn" | "Strict";

const MAX_FAULTS = 100;
const MAX_FAULT_CHARACTERS = 64 * 1024;
const utf8 = new TextDecoder();

/** Collects unknown and duplicate fields, to be warned of or refused as `fieldValidation` says. */
export class Strictness {
  readonly #mode: FieldValidation;
  readonly #faults = new Set<string>();
  #characters = 0;
  readonly onDuplicate: ((path: string) => void) | undefined;
  readonly onUnknown: ((path: string) => void) | undefined;

  constructor(mode: FieldValidation) {
    this.#mode = mode;
    if (mode === "Ignore") return;
    this.onDuplicate = (path) => this.#note("duplicate", path);
    this.onUnknown = (path) => this.#note("unknown", path);
  }

  /** Throws a 400 under `Strict`, and warns otherwise. */
  settle(call: Call, { apiVersion, kind }: Shape): void {
    if (this.#mode === "Strict" && this.#faults.size) {
      const version = apiVersion.split("/").at(-1);
      throw badRequest(
        `${kind} in version "${version}" cannot be handled as a ${kind}: strict decoding error: ${[...this.#faults].join(", ")}`,
      );
    }
    for (const fault of this.#faults) call.warn(fault);
  }

  #note(fault: string, path: string): void {
    if (this.#faults.size >= MAX_FAULTS || this.#characters > MAX_FAULT_CHARACTERS) return;
    this.#characters += path.length;
    this.#faults.add(`${fault} field ${JSON.stringify(path)}`);
  }
}

export async function bodyText({ body }: ApiCall): Promise<string> {
  return utf8.decode(await body.bytes());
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
    if (contentType === JSON_TYPE) return decodeJson(utf8.decode(bytes), strictness?.onDuplicate);
    if (contentType === YAML_TYPE) return decodeYaml(yamlText(bytes), strictness?.onDuplicate);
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

/** The value as an object of the kind, if it does not claim to be of another. */
export function asShape<T extends KubeObject>(shape: Shape<T>, value: Json, strictness: Strictness): T {
  if (!isObject(value)) throw badRequest(`the body must be a ${shape.kind} object`);
  const { apiVersion, kind } = value;
  // Only a built-in kind can be told from the path alone.
  if (shape.definedBy && !kind) throw badRequest("Object 'Kind' is missing in the request's body");
  if ((apiVersion || shape.definedBy) && apiVersion !== shape.apiVersion) {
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
  const object = canonical(shape, value, strictness.onUnknown);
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
  strictness.settle(call, shape);
  return object;
}
