import { type BinaryReader, base64Encode, WireType } from "@bufbuild/protobuf/wire";
import { type Int64, isObject, type Json, type JsonObject, put } from "../json.ts";
import type { Dictionary, Leaf, Shape, Struct, Union } from "./definitions.ts";
import { assertFewValues, countValues, decodeJson, MAX_NESTING, tooDeep } from "./json.ts";
import { printInstant } from "./time.ts";
import { enter, expectWire, readBytes, readFields, readMessage, readText } from "./wire.ts";

/** In the message being decoded. Decoding never waits, so there is only one. */
let values = 0;

function count(more: number): void {
  values += more;
  assertFewValues(values);
}

/** The fields that are on the wire, as JSON. The result has yet to be conformed. */
export function decodeMessage(struct: Struct, message: Uint8Array): JsonObject {
  values = 0;
  return readMessage(message, (reader) => readStruct(reader, message.length, struct, {}, 1));
}

function readStruct(reader: BinaryReader, end: number, struct: Struct, into: JsonObject, depth: number): JsonObject {
  if (depth > MAX_NESTING) throw tooDeep();
  readFields(reader, end, (number, wire) => {
    const field = struct.wireFields.get(number);
    if (!field) return false;
    const { name, shape } = field;
    if (name) into[name] = readValue(reader, wire, shape, into[name], depth);
    else readValue(reader, wire, shape, into, depth - 1);
    return true;
  });
  return into;
}

/** A field may occur many times: each adds to `earlier` if that is a list, a map or a struct, and else replaces it. */
function readValue(reader: BinaryReader, wire: WireType, shape: Shape, earlier: Json | undefined, depth: number): Json {
  count(1);
  switch (shape.kind) {
    case "struct":
      return readStruct(reader, enter(reader, wire), shape, isObject(earlier) ? earlier : {}, depth + 1);
    case "list": {
      const items = Array.isArray(earlier) ? earlier : [];
      const add = (itemWire: WireType): boolean =>
        items.push(readValue(reader, itemWire, shape.item, undefined, depth + 1)) > 0;
      const isPacked = wire === WireType.LengthDelimited && shape.item.kind.startsWith("int");
      if (isPacked) for (const end = enter(reader, wire); reader.pos < end; ) add(WireType.Varint);
      else if (shape.isWrapped) readFields(reader, enter(reader, wire), (number, inner) => number === 1 && add(inner));
      else add(wire);
      return items;
    }
    case "map":
      return readEntry(reader, enter(reader, wire), shape, isObject(earlier) ? earlier : {}, depth + 1);
    case "union":
      return readUnion(reader, enter(reader, wire), shape, depth);
    default:
      return readLeaf(reader, wire, shape.kind);
  }
}

function readEntry(reader: BinaryReader, end: number, map: Dictionary, into: JsonObject, depth: number): JsonObject {
  let key = "";
  let value: Json = null;
  readFields(reader, end, (number, wire) => {
    if (number === 1) key = readText(reader, wire);
    if (number === 2) value = readValue(reader, wire, map.item, undefined, depth);
    return number <= 2;
  });
  put(into, key, value);
  return into;
}

function readUnion(reader: BinaryReader, end: number, union: Union, depth: number): Json {
  const schemaNumber = union.other.kind === "bool" ? 2 : 1;
  let schema: Json | undefined;
  let other: Json | undefined;
  readFields(reader, end, (number, wire) => {
    if (number === schemaNumber) schema = readValue(reader, wire, union.schema, schema, depth);
    else if (number <= 2) other = readValue(reader, wire, union.other, other, depth);
    return number <= 2;
  });
  return (Array.isArray(other) ? other : (schema ?? other)) ?? null;
}

function readLeaf(reader: BinaryReader, wire: WireType, kind: Leaf["kind"]): Json {
  switch (kind) {
    case "string":
      return readText(reader, wire);
    case "bytes":
      return base64Encode(readBytes(reader, wire));
    case "bool":
      expectWire(wire, WireType.Varint);
      return reader.bool();
    case "int32":
      expectWire(wire, WireType.Varint);
      return reader.int32();
    case "int64":
      expectWire(wire, WireType.Varint);
      return narrow(BigInt(reader.int64()));
    case "float64":
      expectWire(wire, WireType.Bit64);
      return finite(reader.double());
    case "Time":
    case "MicroTime":
      return timeOf(readParts(reader, wire, ["int64", "int32"]), kind === "MicroTime");
    case "Quantity":
      return readParts(reader, wire, ["string"])[0] ?? "0";
    case "IntOrString": {
      const [type, number = 0, text = ""] = readParts(reader, wire, ["int64", "int32", "string"]);
      return type === 1 ? text : number;
    }
    default: {
      const [text] = readParts(reader, wire, ["string"]);
      count(countValues(String(text)));
      return text ? decodeJson(String(text)) : null;
    }
  }
}

/** The fields of a small message, which are numbered from 1. */
function readParts(reader: BinaryReader, wire: WireType, kinds: readonly Leaf["kind"][]): Json[] {
  const parts: Json[] = [];
  readFields(reader, enter(reader, wire), (number, partWire) => {
    const kind = kinds[number - 1];
    if (kind) parts[number - 1] = readLeaf(reader, partWire, kind);
    return kind !== undefined;
  });
  return parts;
}

function timeOf(parts: readonly Json[], isMicro: boolean): string | null {
  if (!parts.length) return null;
  const [seconds = 0, nanos = 0] = parts;
  const micros = isMicro ? Math.floor(Number(nanos) / 1000) : 0;
  const text = micros < 0 || micros > 999_999 ? undefined : printInstant({ seconds: Number(seconds), micros }, isMicro);
  if (text === undefined) throw new RangeError("a time is out of range");
  return text;
}

function narrow(integer: bigint): Int64 {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

function finite(number: number): number {
  if (!Number.isFinite(number)) throw new RangeError(`${number} has no form in JSON`);
  return number;
}
