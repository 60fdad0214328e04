import { type Json, printJson } from "../json.ts";
import { NOT_A_QUANTITY } from "../quantity.ts";
import { StatusError } from "../status.ts";
import type { Field, Shape, Struct } from "./definitions.ts";
import { printPath } from "./path.ts";

/** A place inside an object: fields, map keys and list indexes, from its root. */
export type Place = { readonly root: Struct; readonly path: (Field | string | number)[] };

export function printPlace({ path }: Place, ...more: string[]): string {
  return printPath([...path.map((step) => (typeof step === "object" ? step.name : step)), ...more]);
}

/** A body that cannot be decoded. `fault` is the cause alone, for a caller that knows better what was being decoded. */
export class Mismatch extends StatusError {
  readonly fault: string;

  constructor(fault: string, message = fault) {
    super(400, "BadRequest", message);
    this.fault = fault;
  }
}

export function unfit({ apiVersion, kind }: { apiVersion: string; kind: string }, fault: string): Mismatch {
  const version = apiVersion.split("/").at(-1);
  return new Mismatch(fault, `${kind} in version "${version}" cannot be handled as a ${kind}: ${fault}`);
}

/** The refusal of a value that does not fit its type, in the words of Kubernetes. */
export function mismatch(shape: Shape, value: Json, place: Place): StatusError {
  const [, apiVersion = "", kind = ""] = place.root.name.split(".");
  const fields = place.path.filter((step) => typeof step === "object");
  const owner = fields.at(-1)?.owner.split(".").at(-1);
  const target = owner ? `struct field ${owner}.${fields.map(({ name }) => name).join(".")}` : "value";
  const fault = textFault(shape, value);
  const cause = fault
    ? `${fault} (at ${printPlace(place)})`
    : `json: cannot unmarshal ${jsonTypeOf(shape, value)} into Go ${target} of type ${goTypeOf(shape)}`;
  return unfit({ apiVersion, kind }, cause);
}

function textFault({ kind }: Shape, value: Json): string | undefined {
  if (kind === "Quantity") return NOT_A_QUANTITY;
  if (typeof value !== "string") return undefined;
  if (kind === "bytes") return `illegal base64 data at input byte ${illegalByteOf(value)}`;
  if (kind !== "Time" && kind !== "MicroTime") return undefined;
  const layout = `2006-01-02T15:04:05${kind === "Time" ? "" : ".000000"}Z07:00`;
  return `parsing time ${printJson(value.slice(0, 64))} as "${layout}": not a valid time`;
}

function illegalByteOf(text: string): number {
  const stray = text.search(/[^A-Za-z0-9+/\r\n]/);
  return stray < 0 ? text.length - (text.length % 4) : stray;
}

function jsonTypeOf({ kind }: Shape, value: Json): string {
  if (typeof value === "number" || typeof value === "bigint") return /^int/i.test(kind) ? `number ${value}` : "number";
  return Array.isArray(value) ? "array" : typeof value === "boolean" ? "bool" : typeof value;
}

function goTypeOf(shape: Shape): string {
  switch (shape.kind) {
    case "list":
      return `[]${goTypeOf(shape.item)}`;
    case "map":
      return `map[string]${goTypeOf(shape.item)}`;
    case "struct":
      return shape.name.slice(shape.name.indexOf(".") + 1);
    case "bytes":
      return "[]uint8";
    case "IntOrString":
      return "int32";
    case "Time":
    case "MicroTime":
      return "string";
    default:
      return shape.kind;
  }
}
