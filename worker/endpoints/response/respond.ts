import { builtinType } from "../../../apis/types.ts";
import { wrap } from "../../../machinery/codecs/envelope.ts";
import { encodeYaml } from "../../../machinery/codecs/yaml-encode.ts";
import type { Status } from "../../../machinery/generated/meta.v1.ts";
import { printJson } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import type { ObjectType } from "../../../machinery/schema/object-type.ts";
import type { Shape } from "../../../machinery/shape.ts";
import { StatusError } from "../../../machinery/status.ts";
import type { ApiCall } from "../request/call.ts";
import {
  acceptedFormat,
  type Format,
  JSON_TYPE,
  type MediaType,
  negotiate,
  PROTOBUF_TYPE,
  YAML_TYPE,
} from "../request/media.ts";
import { paced } from "./paced.ts";
import { partialOf, partialType, Tabulator } from "./transform.ts";

const YAML_BYTES_PER_MICROSECOND = 10;

export const statusType = builtinType<Status>("v1", "Status");

export function answer(body: BodyInit, media: string, status = 200): Response {
  return new Response(body, { status, headers: { "content-type": media, "cache-control": "no-cache, private" } });
}

export function toProtobuf<T extends { apiVersion?: string; kind?: string }>(
  type: ObjectType<T>,
  object: T,
): Uint8Array {
  return wrap(object.apiVersion ?? "", object.kind ?? "", type.protobuf?.encode(object) ?? new Uint8Array());
}

export function isPretty(query: URLSearchParams): boolean {
  return /^(1|t|true)$/i.test(query.get("pretty") ?? "");
}

function encode<T extends { apiVersion?: string; kind?: string }>(
  type: ObjectType<T>,
  object: T,
  media: MediaType,
  indent?: number,
): string | Uint8Array {
  if (media === PROTOBUF_TYPE) return toProtobuf(type, object);
  return media === YAML_TYPE ? encodeYaml(object) : `${printJson(object, indent)}\n`;
}

/** Call before writing, so that a request whose answer cannot be printed changes nothing. */
export function formatFor({ request }: ApiCall, { type }: Shape): Format {
  return negotiate(request, type.protobuf !== undefined);
}

/** For the answer to a review or a request for a token, which has no Table. */
export function reviewFormat({ request }: ApiCall, { type }: Shape): Format {
  return negotiate(request, type.protobuf !== undefined, false);
}

export function wrongTransform(asked: string, isList: boolean): StatusError {
  return new StatusError(
    406,
    "NotAcceptable",
    `you requested ${asked}, but the requested object is ${isList ? "" : "not "}a list`,
  );
}

export function respond(
  call: ApiCall,
  shape: Shape,
  object: KubeObject,
  status = 200,
  format = formatFor(call, shape),
): Response {
  const query = call.info.url.searchParams;
  const { as, media } = format;
  if (as === "PartialObjectMetadataList") throw wrongTransform(as, false);
  const table =
    as === "Table"
      ? new Tabulator(shape, format, call).table(object.metadata.resourceVersion, [object], true)
      : undefined;
  const shown = table ?? (as ? partialOf(object, format) : object);
  const body = encode(as ? partialType : shape.type, shown, media, isPretty(query) ? 2 : undefined);
  if (media === YAML_TYPE) call.cluster.share.charge(body.length / YAML_BYTES_PER_MICROSECOND);
  return answer(paced(call, body), media, status);
}

/** A Status is printed in whichever media type the client takes, and in JSON if it takes none. */
export function respondStatus(request: Request, status: Status, code = status.code ?? 200): Response {
  const format = acceptedFormat(request, true);
  const media = (format?.alternative ?? format)?.media ?? JSON_TYPE;
  const response = answer(encode(statusType, status, media), media, code);
  if (status.details?.retryAfterSeconds) response.headers.set("retry-after", String(status.details.retryAfterSeconds));
  return response;
}

/** For a request that has succeeded and leaves no object to show. */
export function respondSuccess({ request }: ApiCall, outcome: Pick<Status, "code" | "details">): Response {
  return respondStatus(request, { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", ...outcome });
}
