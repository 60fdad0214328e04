import { BinaryWriter } from "@bufbuild/protobuf/wire";
import type { ListMeta } from "../generated/meta.v1.ts";
import { badRequest } from "../status.ts";
import { delimited, enter, readBytes, readFields, readMessage, readText, varint } from "./wire.ts";

type Envelope = { apiVersion: string; kind: string; message: Uint8Array };

/** `k8s` and a zero. */
const MAGIC = [0x6b, 0x38, 0x73, 0x00];

/** Opens a protobuf body. */
export function unwrap(bytes: Uint8Array): Envelope {
  if (!MAGIC.every((byte, index) => bytes[index] === byte))
    throw badRequest(`provided data does not appear to be a protobuf message, expected prefix [${MAGIC.join(" ")}]`);
  if (bytes.length === MAGIC.length) throw badRequest("empty body");

  return readMessage(bytes.subarray(MAGIC.length), (reader) => {
    const envelope: Envelope = { apiVersion: "", kind: "", message: new Uint8Array() };
    readFields(reader, reader.len, (number, wire) => {
      if (number === 2) envelope.message = readBytes(reader, wire);
      if (number === 1)
        readFields(reader, enter(reader, wire), (part, partWire) => {
          if (part <= 2) envelope[part === 1 ? "apiVersion" : "kind"] = readText(reader, partWire);
          return part <= 2;
        });
      return number <= 2;
    });
    return envelope;
  });
}

/** Makes a protobuf body of a kind's message. */
export function wrap(apiVersion: string, kind: string, message: Uint8Array): Uint8Array {
  const writer = new BinaryWriter().raw(Uint8Array.from(MAGIC));
  delimited(writer, 1).fork();
  delimited(writer, 1).string(apiVersion);
  delimited(writer, 2).string(kind).join();
  delimited(writer, 2).bytes(message);
  // The content's encoding and type, which Kubernetes leaves empty.
  delimited(writer, 3).string("");
  return delimited(writer, 4).string("").finish();
}

/** The message of any kind's list, from its items' messages. */
export function encodeList(metadata: ListMeta, items: readonly Uint8Array[]): Uint8Array {
  const writer = delimited(new BinaryWriter(), 1).fork();
  delimited(writer, 1).string(metadata.selfLink ?? "");
  delimited(writer, 2).string(metadata.resourceVersion ?? "");
  delimited(writer, 3).string(metadata.continue ?? "");
  if (metadata.remainingItemCount !== undefined) varint(writer, 4).int64(metadata.remainingItemCount);
  writer.join();
  for (const item of items) delimited(writer, 2).bytes(item);
  return writer.finish();
}

/** A watch event around a whole protobuf body. The event has no envelope itself; a stream puts its length before it. */
export function encodeWatchEvent(type: string, wrapped: Uint8Array): Uint8Array {
  const writer = delimited(new BinaryWriter(), 1).string(type);
  return delimited(delimited(writer, 2).fork(), 1).bytes(wrapped).join().finish();
}
