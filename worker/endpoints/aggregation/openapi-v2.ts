import { isObject, type Json, type JsonObject, own, valueAt } from "../../../machinery/json.ts";
import type { Backend } from "../../config/api-services.ts";
import type { Part } from "../openapi/document.ts";
import { encodeDocument } from "../openapi/v2-protobuf.ts";
import type { Document } from "./aggregator.ts";

type Entries = [name: string, value: JsonObject][];

/** What a backend's OpenAPI v2 says of the one group and version that it was handed. */
export type Share = { readonly schemas: Entries; readonly paths: Entries };

const DEFINITIONS = "#/definitions/";
const PARAMETERS = "#/parameters/";
/** Of shared parameters, each counted wherever it is used: a small document could otherwise fill the isolate. */
const MAX_COPIED_CHARACTERS = 4 * 1024 * 1024;

function sectionOf(document: Json, name: string): JsonObject {
  const section = valueAt(document, [name]);
  return isObject(section) ? section : {};
}

/** Clients refuse a whole document for one reference that leads nowhere. */
function follow(reference: string, prefix: string, section: JsonObject): [name: string, value: JsonObject] {
  const name = reference.slice(prefix.length);
  const value = reference.startsWith(prefix) && own(section, name);
  if (!isObject(value)) throw new Error(`${reference} is not defined`);
  return [name, value];
}

function isKindOf({ group, version }: Backend, schema: Json | undefined): boolean {
  const kinds = valueAt(schema, ["x-kubernetes-group-version-kind"]);
  return (
    Array.isArray(kinds) && kinds.some((kind) => isObject(kind) && kind.group === group && kind.version === version)
  );
}

function shareOf(document: Json, backend: Backend): Share {
  const [definitions, parameters] = [sectionOf(document, "definitions"), sectionOf(document, "parameters")];
  const kinds = Object.keys(definitions).filter((name) => isKindOf(backend, definitions[name]));
  const used = new Set(kinds.map((name) => DEFINITIONS + name));
  let copied = 0;

  /** Copies shared parameters into place, and notes each definition that is referred to. */
  function resolved(object: JsonObject): JsonObject {
    const { $ref } = object;
    if (typeof $ref === "string" && $ref.startsWith(PARAMETERS)) {
      const [, parameter] = follow($ref, PARAMETERS, parameters);
      copied += JSON.stringify(parameter).length;
      if (copied > MAX_COPIED_CHARACTERS) throw new Error("its shared parameters are too large once copied");
      return resolved(parameter);
    }
    if (typeof $ref === "string") used.add($ref);
    return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, within(value ?? null)]));
  }
  function within(value: Json): Json {
    return Array.isArray(value) ? value.map(within) : isObject(value) ? resolved(value) : value;
  }

  const paths: Entries = [];
  for (const [path, item] of Object.entries(sectionOf(document, "paths")))
    if (`${path}/`.startsWith(`/apis/${backend.apiVersion}/`) && isObject(item)) paths.push([path, resolved(item)]);
  const schemas: Entries = [];
  for (const reference of used) {
    const [name, schema] = follow(reference, DEFINITIONS, definitions);
    schemas.push([name, resolved(schema)]);
  }
  return { schemas, paths };
}

/** Adds the shares to the local parts. Of two schemas with one name, the first stays. */
export async function* withShares(
  local: AsyncIterable<Part> | Iterable<Part>,
  shares: readonly Share[],
): AsyncGenerator<Part> {
  const names = new Set<string>();
  const unseen = (entries: Part["entries"]): Part => ({
    section: "schemas",
    entries: [...entries].filter(([name]) => !names.has(name) && names.add(name)),
  });
  const localPaths: Part[] = [];
  for await (const part of local) {
    if (part.section === "schemas") yield unseen(part.entries);
    else localPaths.push(part);
  }
  for (const { schemas } of shares) yield unseen(schemas);
  yield* localPaths;
  for (const { paths } of shares) yield { section: "paths", entries: paths };
}

export const V2_SHARE: Document<Share> = {
  limits: { timeoutMs: 5000, maxBytes: 8 * 1024 * 1024 },
  path: () => "/openapi/v2",
  async extract(json, backend) {
    const share = shareOf(json, backend);
    // What cannot be encoded must fail here, and not halfway through the merged document.
    await Array.fromAsync(encodeDocument(withShares([], [share])));
    return share;
  },
};
