import { conform } from "../machinery/codecs/conform.ts";
import { Definitions, type Struct } from "../machinery/codecs/definitions.ts";
import { decodeMessage } from "../machinery/codecs/protobuf-decode.ts";
import { encodeMessage } from "../machinery/codecs/protobuf-encode.ts";
import { spelledLike } from "../machinery/codecs/spelling.ts";
import { structSchema } from "../machinery/codecs/struct-schema.ts";
import type { ObjectMeta } from "../machinery/generated/meta.v1.ts";
import type { JsonObject } from "../machinery/json.ts";
import { type KubeObject, splitApiVersion } from "../machinery/object.ts";
import type { ObjectType } from "../machinery/schema/object-type.ts";
import type { Schema } from "../machinery/schema/schema.ts";
import { DEFINITIONS } from "./generated/definitions.ts";

const definitions = new Definitions(DEFINITIONS);

/** The struct behind a kind. Kinds such as Status and DeleteOptions belong to every group. */
export function builtinStruct(apiVersion: string, kind: string): Struct {
  const { group, version } = splitApiVersion(apiVersion);
  const name = `${group.split(".")[0] || "core"}.${version}.${kind}`;
  return definitions.struct(definitions.has(name) ? name : `meta.v1.${kind}`);
}

/** The type of a kind that Kubernetes defines. It is linked at first use, so calling this at start-up costs nothing. */
export function builtinType<T = KubeObject>(apiVersion: string, kind: string): ObjectType<T> {
  let linked: Struct | undefined;
  const struct = (): Struct => (linked ??= builtinStruct(apiVersion, kind));
  return {
    get schema(): Schema {
      return structSchema(struct());
    },
    conform: (value, onUnknown, keepsEmptyLists) => conform(struct(), value, onUnknown, keepsEmptyLists) as T,
    spelledLike: (object, model) => spelledLike(struct(), object as JsonObject, model as JsonObject) as T,
    protobuf: {
      decode: (message) => decodeMessage(struct(), message),
      encode: (object) => encodeMessage(struct(), object as JsonObject),
    },
  };
}

/** The `metadata` of a custom resource. Paths given to `onUnknown` start inside it. */
export const objectMetaType: ObjectType<ObjectMeta> = builtinType("meta.k8s.io/v1", "ObjectMeta");
