import { BinaryWriter, base64Decode, WireType } from "@bufbuild/protobuf/wire";
import { type Int64, isObject, type Json, type JsonObject, printJson } from "../json.ts";
import type { Leaf, Shape, Struct, Union } from "./definitions.ts";
import { withGoEscapes } from "./json.ts";
import { parseInstant } from "./time.ts";
import { delimited, varint } from "./wire.ts";

/** The bytes that Kubernetes writes for a conformed object: every field that is no pointer, even when it is zero. */
export function encodeMessage(struct: Struct, object: JsonObject): Uint8Array {
  return writeStruct(new BinaryWriter(), struct, object).finish();
}

function writeStruct(writer: BinaryWriter, struct: Struct, object: JsonObject): BinaryWriter {
  for (const { name, number, shape, isPointer } of struct.wireFields.values()) {
    const value = (name ? object[name] : object) ?? undefined;
    if (value !== undefined || !(isPointer || shape.kind === "bytes")) writeValue(writer, number, shape, value);
  }
  return writer;
}

function writeValue(writer: BinaryWriter, number: number, shape: Shape, value: Json | undefined): void {
  switch (shape.kind) {
    case "struct":
      writeStruct(delimited(writer, number).fork(), shape, isObject(value) ? value : {}).join();
      break;
    case "list":
      if (shape.isWrapped) delimited(writer, number).fork();
      if (Array.isArray(value))
        for (const item of value) writeValue(writer, shape.isWrapped ? 1 : number, shape.item, item ?? undefined);
      if (shape.isWrapped) writer.join();
      break;
    case "map":
      if (isObject(value)) writeMap(writer, number, shape.item, value);
      break;
    case "union":
      writeUnion(delimited(writer, number).fork(), shape, value).join();
      break;
    default:
      writeLeaf(writer, number, shape.kind, value);
  }
}

function writeMap(writer: BinaryWriter, number: number, item: Shape, map: JsonObject): void {
  for (const key of Object.keys(map).sort()) {
    if (map[key] === undefined) continue;
    delimited(delimited(writer, number).fork(), 1).string(key);
    writeValue(writer, 2, item, map[key] ?? undefined);
    writer.join();
  }
}

function writeUnion(writer: BinaryWriter, { schema, other }: Union, value: Json | undefined): BinaryWriter {
  if (other.kind === "bool") varint(writer, 1).bool(Boolean(value));
  if (isObject(value)) writeValue(writer, other.kind === "bool" ? 2 : 1, schema, value);
  if (Array.isArray(value)) writeValue(writer, 2, other, value);
  return writer;
}

function writeLeaf(writer: BinaryWriter, number: number, kind: Leaf["kind"], value: Json | undefined): BinaryWriter {
  const text = typeof value === "string" ? value : "";
  switch (kind) {
    case "string":
      return delimited(writer, number).string(text);
    case "bytes":
      return delimited(writer, number).bytes(base64Decode(text));
    case "bool":
      return varint(writer, number).bool(value === true);
    case "int32":
      return varint(writer, number).int32(Number(value ?? 0));
    case "int64":
      return varint(writer, number).int64((value ?? 0) as Int64);
    case "float64":
      return writer.tag(number, WireType.Bit64).double(Number(value ?? 0));
    default:
      writeParts(delimited(writer, number).fork(), kind, value);
      return writer.join();
  }
}

/** The inside of a leaf that is a message. */
function writeParts(writer: BinaryWriter, kind: Leaf["kind"], value: Json | undefined): void {
  if (kind === "Quantity") {
    writeLeaf(writer, 1, "string", value ?? "0");
  } else if (kind === "IntOrString") {
    varint(writer, 1).bool(typeof value === "string");
    writeLeaf(writer, 2, "int32", typeof value === "string" ? 0 : value);
    writeLeaf(writer, 3, "string", value);
  } else if (kind === "Time" || kind === "MicroTime") {
    const instant = typeof value === "string" && parseInstant(value, kind === "MicroTime");
    if (instant) varint(varint(writer, 1).int64(instant.seconds), 2).int32(instant.micros * 1000);
  } else if (value !== undefined) {
    // The DaemonSet and StatefulSet controllers compare a revision's bytes with JSON of their own, escapes included.
    writeLeaf(writer, 1, "string", withGoEscapes(printJson(value)));
  }
}
