import { builtinType } from "../../../apis/types.ts";
import type { AuditEvent } from "../../../machinery/audit.ts";
import { unwrap } from "../../../machinery/codecs/envelope.ts";
import { decodeJson } from "../../../machinery/codecs/json.ts";
import { decodeYaml } from "../../../machinery/codecs/yaml.ts";
import type { Json } from "../../../machinery/json.ts";
import type { ApiCall } from "../../endpoints/request/call.ts";
import { PROTOBUF_TYPE } from "../../endpoints/request/media.ts";
import { redacted } from "./redaction.ts";

export type Bodies = Pick<AuditEvent, "requestObject" | "responseObject"> & { isTruncated?: boolean };

const MAX_BODY_BYTES = 128 * 1024;
const utf8 = new TextDecoder();

function decode(bytes: Uint8Array, headers: Headers): Json {
  const type = headers.get("content-type") ?? "";
  if (type.includes("yaml")) return decodeYaml(utf8.decode(bytes));
  if (!type.startsWith(PROTOBUF_TYPE)) return decodeJson(utf8.decode(bytes));
  const { apiVersion, kind, message } = unwrap(bytes);
  return { kind, apiVersion, ...(builtinType(apiVersion, kind).protobuf?.decode(message) as object) };
}

/** Stops once past the limit, since a list may be streamed without end in sight. */
async function beginningOf({ body }: Response): Promise<Uint8Array> {
  const reader = body?.getReader();
  const chunks: Uint8Array[] = [];
  for (let length = 0; reader && length <= MAX_BODY_BYTES; ) {
    const { done, value } = await reader.read();
    if (done) break;
    chunks.push(value);
    length += value.length;
  }
  // Cancelling one branch of a stream settles only when the other ends.
  void reader?.cancel().catch(() => {});
  return new Blob(chunks).bytes();
}

/** The request's object and, if a response is given, its object too. */
export async function bodiesOf(
  { request, body }: ApiCall,
  response: Response | undefined,
  omitsManagedFields: boolean,
): Promise<Bodies> {
  let isTruncated = false;
  async function read(pending: Promise<Uint8Array>, headers: Headers): Promise<Json | undefined> {
    try {
      const bytes = await pending;
      if (bytes.length > MAX_BODY_BYTES) isTruncated = true;
      else if (bytes.length > 0) return redacted(decode(bytes, headers), omitsManagedFields);
    } catch {
      // A body that was never read, or is no object, is left out.
    }
    return undefined;
  }
  const requestObject = request.bodyUsed ? await read(body.bytes(), request.headers) : undefined;
  // Any other answer, such as a log that is followed, may not end.
  const holdsObject =
    response && /^application\/(json|yaml|.*protobuf)/.test(response.headers.get("content-type") ?? "");
  const responseObject = holdsObject ? await read(beginningOf(response.clone()), response.headers) : undefined;
  return { requestObject, responseObject, isTruncated };
}
