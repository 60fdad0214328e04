import { BinaryReader, type BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { badRequest, StatusError } from "../status.ts";

/** Calling the decoder costs more than a loop over this many ASCII bytes. */
const SHORT_TEXT = 32;

/** Runs `read` on a message from outside, and turns whatever is wrong with the message into a 400. */
export function readMessage<T>(message: Uint8Array, read: (reader: BinaryReader) => T): T {
  try {
    return read(new BinaryReader(message));
  } catch (error) {
    if (error instanceof StatusError) throw error;
    throw badRequest(`the body is not valid protobuf: ${error instanceof Error ? error.message : error}`);
  }
}

/** Offers each field up to `end` to `read`, and skips those for which it returns false. */
export function readFields(reader: BinaryReader, end: number, read: (number: number, wire: WireType) => boolean): void {
  while (reader.pos < end) {
    const [number, wire] = reader.tag();
    if (!read(number, wire)) reader.skip(wire, number);
  }
  if (reader.pos !== end) throw new RangeError("a field runs past the end of its message");
}

export function expectWire(actual: WireType, expected: WireType): void {
  if (actual !== expected) throw new RangeError(`a field has wire type ${actual} instead of ${expected}`);
}

/** Reads the length of a nested message, and returns where it ends. */
export function enter(reader: BinaryReader, wire: WireType): number {
  expectWire(wire, WireType.LengthDelimited);
  const length = reader.uint32();
  return reader.pos + length;
}

export function readBytes(reader: BinaryReader, wire: WireType): Uint8Array {
  expectWire(wire, WireType.LengthDelimited);
  return reader.bytes();
}

const decoder = new TextDecoder("utf-8", { fatal: false, ignoreBOM: true });

export function readText(reader: BinaryReader, wire: WireType): string {
  const bytes = readBytes(reader, wire);
  if (bytes.length > SHORT_TEXT || bytes.some((byte) => byte > 0x7f)) return decoder.decode(bytes);
  return Reflect.apply(String.fromCharCode, undefined, bytes);
}

/** Starts a field that has a length: text, bytes, or a message between `fork` and `join`. */
export function delimited(writer: BinaryWriter, number: number): BinaryWriter {
  return writer.tag(number, WireType.LengthDelimited);
}

export function varint(writer: BinaryWriter, number: number): BinaryWriter {
  return writer.tag(number, WireType.Varint);
}
