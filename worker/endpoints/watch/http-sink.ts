import { type MediaType, PROTOBUF_TYPE } from "../request/media.ts";
import { openBody } from "../response/outflow.ts";
import type { Message } from "./printer.ts";
import type { Sink } from "./sink.ts";

const utf8 = new TextEncoder();
const SPACE = Uint8Array.of(0x20);
const LENGTH_BYTES = 4;

/** Each protobuf message comes after its length. */
function framed(messages: readonly Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(messages.reduce((sum, { length }) => sum + LENGTH_BYTES + length, 0));
  const view = new DataView(bytes.buffer);
  let offset = 0;
  for (const message of messages) {
    view.setUint32(offset, message.length);
    bytes.set(message, offset + LENGTH_BYTES);
    offset += LENGTH_BYTES + message.length;
  }
  return bytes;
}

export function httpSink(request: Request, media: MediaType): Sink {
  const { readable, ...channel } = openBody();
  const isProtobuf = media === PROTOBUF_TYPE;
  // Compression would hold small events back.
  const headers = {
    "content-type": isProtobuf ? `${media};stream=watch` : media,
    "cache-control": "no-cache, private, no-transform",
    "content-encoding": "identity",
  };
  return {
    ...channel,
    kind: "http",
    response: new Response(readable, { headers }),
    pack: (messages: readonly Message[]) =>
      isProtobuf ? framed(messages as Uint8Array[]) : utf8.encode(messages.join("")),
    filler: isProtobuf ? undefined : SPACE,
    onLeave: (listener) => request.signal.addEventListener("abort", listener),
  };
}
