// OpenAPI v2 as gnostic's `openapi.v2.Document`, the only form that client-go reads. The field numbers are those of
// scripts/facts/openapi-v2-protobuf.json.
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { unicodeEscape } from "../../../machinery/codecs/json.ts";
import { delimited, varint } from "../../../machinery/codecs/wire.ts";
import { type Int64, isObject, type Json, type JsonObject, own, printJson } from "../../../machinery/json.ts";
import { BEARER_TOKEN, INFO, type Part } from "./document.ts";

/** Writes a value as the field with this number. */
type Write = (writer: BinaryWriter, number: number, value: Json) => unknown;
type Fields = Readonly<Record<string, readonly [number: number, write: Write]>>;

const text: Write = (writer, number, value) => delimited(writer, number).string(String(value));
const flag: Write = (writer, number, value) => varint(writer, number).bool(value === true);
const integer: Write = (writer, number, value) => varint(writer, number).int64(value as Int64);
const double: Write = (writer, number, value) => writer.tag(number, WireType.Bit64).double(Number(value));

/** A message with one field. */
function inside(inner: number, write: Write): Write {
  return (writer, number, value) => {
    write(delimited(writer, number).fork(), inner, value);
    writer.join();
  };
}

function each(write: Write): Write {
  return (writer, number, values) => {
    for (const value of Array.isArray(values) ? values : [values]) write(writer, number, value);
  };
}

/** An object's entries, each as a message of a name and a value. */
function named(write: Write): Write {
  return (writer, number, object) => {
    for (const [name, value] of Object.entries(isObject(object) ? object : {})) {
      if (value === undefined) continue;
      text(delimited(writer, number).fork(), 1, name);
      write(writer, 2, value);
      writer.join();
    }
  };
}

/** Readers parse this as YAML, which JSON is once the characters that YAML forbids or folds are escaped. */
const anything = inside(2, (writer, number, value) => {
  text(writer, number, printJson(value).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape));
});

function message(fields: Fields, extensionsNumber?: number): Write {
  return (writer, number, object) => {
    delimited(writer, number).fork();
    for (const [key, value] of Object.entries(isObject(object) ? object : {})) {
      if (value === undefined) continue;
      const field = own(fields, key);
      if (field) field[1](writer, field[0], value);
      else if (extensionsNumber && key.startsWith("x-")) named(anything)(writer, extensionsNumber, { [key]: value });
    }
    writer.join();
  };
}

function schemaWriter(): Write {
  const nested: Write = (writer, number, value) => schema(writer, number, value);
  const schemaOrFlag: Write = (writer, number, value) =>
    (isObject(value) ? inside(1, nested) : inside(2, flag))(writer, number, value);
  const schema = message(
    {
      $ref: [1, text],
      format: [2, text],
      title: [3, text],
      description: [4, text],
      multipleOf: [6, double],
      maximum: [7, double],
      exclusiveMaximum: [8, flag],
      minimum: [9, double],
      exclusiveMinimum: [10, flag],
      maxLength: [11, integer],
      minLength: [12, integer],
      pattern: [13, text],
      maxItems: [14, integer],
      minItems: [15, integer],
      uniqueItems: [16, flag],
      maxProperties: [17, integer],
      minProperties: [18, integer],
      required: [19, each(text)],
      enum: [20, each(anything)],
      additionalProperties: [21, schemaOrFlag],
      type: [22, inside(1, text)],
      items: [23, inside(1, nested)],
      properties: [25, inside(1, named(nested))],
    },
    31,
  );
  return schema;
}

function parameterWriter(schema: Write): Write {
  const common: Fields = { required: [1, flag], in: [2, text], description: [3, text], name: [4, text] };
  const byPlace: Readonly<Record<string, Write>> = {
    body: inside(1, message({ name: [2, text], in: [3, text], required: [4, flag], schema: [5, schema] })),
    query: inside(2, inside(3, message({ ...common, type: [6, text], uniqueItems: [20, flag] }))),
    path: inside(2, inside(4, message({ ...common, type: [5, text], uniqueItems: [19, flag] }))),
  };
  return inside(1, (writer, number, value) => byPlace[String((value as JsonObject).in)]?.(writer, number, value));
}

function pathWriter(schema: Write): Write {
  const parameters = each(parameterWriter(schema));
  const response = inside(1, message({ description: [1, text], schema: [2, inside(1, schema)] }));
  const operation = message(
    {
      tags: [1, each(text)],
      description: [3, text],
      operationId: [5, text],
      produces: [6, each(text)],
      consumes: [7, each(text)],
      parameters: [8, parameters],
      responses: [9, inside(1, named(response))],
      schemes: [10, each(text)],
    },
    13,
  );
  return message({
    get: [2, operation],
    put: [3, operation],
    post: [4, operation],
    delete: [5, operation],
    patch: [8, operation],
    parameters: [9, parameters],
  });
}

function opening(): Uint8Array {
  const writer = new BinaryWriter();
  const apiKey = inside(2, message({ type: [1, text], name: [2, text], in: [3, text], description: [4, text] }));
  text(writer, 1, "2.0");
  message({ title: [1, text], version: [2, text] })(writer, 2, INFO);
  inside(1, named(message({})))(writer, 12, { BearerToken: {} });
  inside(1, named(apiKey))(writer, 13, { BearerToken: BEARER_TOKEN });
  return writer.finish();
}

/** Readers merge the repeats of a message field, so each part is a field of its own and no total length is needed. */
export async function* encodeDocument(parts: AsyncIterable<Part>): AsyncGenerator<Uint8Array> {
  const schema = schemaWriter();
  const path = pathWriter(schema);
  yield opening();
  for await (const { section, entries } of parts) {
    const writer = new BinaryWriter();
    if (section === "schemas") inside(1, named(schema))(writer, 9, Object.fromEntries(entries));
    else inside(2, named(path))(writer, 8, Object.fromEntries(entries));
    yield writer.finish();
  }
}
