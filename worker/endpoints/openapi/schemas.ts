import type { Leaf, Shape, Struct, Union } from "../../../machinery/codecs/definitions.ts";
import { LEAF_SCHEMAS } from "../../../machinery/codecs/struct-schema.ts";
import { isObject, type Json, type JsonObject } from "../../../machinery/json.ts";
import { compareTexts } from "../../../machinery/text.ts";
import type { Descriptions } from "./asset-names.ts";

export type Dialect = "v2" | "v3";
export type NamedSchema = readonly [name: string, schema: JsonObject];

type NamedShape = Struct | Union | Leaf;

const META = "io.k8s.apimachinery.pkg.apis.meta.v1";
const EXTENSIONS = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1";

/** Where the types that are not under `io.k8s.api` live: structs by their group, and other types by their name. */
const PACKAGES: Readonly<Record<string, string>> = {
  meta: META,
  apiextensions: EXTENSIONS,
  apiregistration: "io.k8s.kube-aggregator.pkg.apis.apiregistration.v1",
  Time: META,
  MicroTime: META,
  FieldsV1: META,
  JSON: EXTENSIONS,
  Quantity: "io.k8s.apimachinery.pkg.api.resource",
  IntOrString: "io.k8s.apimachinery.pkg.util.intstr",
  RawExtension: "io.k8s.apimachinery.pkg.runtime",
};

function shortNameOf(shape: NamedShape): string {
  return "name" in shape ? shape.name : shape.kind;
}

function fullNameOf(shape: NamedShape): string {
  if (shape.kind === "union") return `${EXTENSIONS}.${shape.name}`;
  const parts = shortNameOf(shape).split(".");
  const home = PACKAGES[parts[0] ?? ""];
  return home ? `${home}.${parts.at(-1)}` : `io.k8s.api.${shortNameOf(shape)}`;
}

/** The built-in schemas of one document: it notes each that is referred to, and then defines them all. */
export class Schemas {
  readonly dialect: Dialect;
  readonly #descriptions: Descriptions;
  readonly #used = new Map<string, NamedShape>();

  constructor(dialect: Dialect, descriptions: Descriptions) {
    this.dialect = dialect;
    this.#descriptions = descriptions;
  }

  /** Notes a type, and returns its name in the document. */
  use(shape: NamedShape): string {
    const name = fullNameOf(shape);
    this.#used.set(name, shape);
    return name;
  }

  /** In v3 a reference may have no siblings, so it moves into an `allOf`. */
  refer(name: string, siblings: JsonObject = {}): JsonObject {
    if (this.dialect === "v2") return { ...siblings, $ref: `#/definitions/${name}` };
    const reference = { $ref: `#/components/schemas/${name}` };
    return Object.values(siblings).some((value) => value !== undefined)
      ? { ...siblings, allOf: [reference] }
      : reference;
  }

  /** Defining a type notes the types of its fields, which the same loop then reaches. */
  *definitions(): Iterable<NamedSchema> {
    for (const [name, shape] of this.#used) {
      const description = this.#descriptions[shortNameOf(shape)]?.[""];
      yield [name, { description, ...(shape.kind === "struct" ? this.#struct(shape) : this.#special(shape)) }];
    }
  }

  /** The schema of a struct's field, with its description. */
  property(struct: Struct, name: string): JsonObject {
    const field = struct.fields[struct.positions.get(name) ?? -1];
    if (!field) throw new Error(`${struct.name} has no field ${name}`);
    return this.#schema(field.shape, { description: this.#descriptions[struct.name]?.[name], ...field.facts });
  }

  #struct(struct: Struct): JsonObject {
    const properties = struct.fields.map(({ name }): NamedSchema => [name, this.property(struct, name)]);
    properties.sort(([a], [b]) => compareTexts(a, b));
    return {
      type: "object",
      ...struct.facts,
      properties: properties.length ? Object.fromEntries(properties) : undefined,
    };
  }

  #special(shape: Union | Leaf): JsonObject {
    if (shape.kind === "union") return {};
    const { type, format } = LEAF_SCHEMAS[shape.kind];
    const otherType = shape.kind === "Quantity" ? "number" : shape.kind === "IntOrString" ? "integer" : undefined;
    if (!otherType) return { type, format };
    if (this.dialect === "v2") return { type: "string", format };
    const types = otherType === "number" ? ["string", otherType] : [otherType, "string"];
    return { format, oneOf: types.map((name) => ({ type: name })) };
  }

  #schema(shape: Shape, given: Json | undefined): JsonObject {
    const facts: JsonObject = {
      ...(isObject(given) ? given : {}),
      ...(this.dialect === "v2" && { default: undefined }),
    };
    if (shape.kind === "list") return { ...facts, type: "array", items: this.#schema(shape.item, facts.items) };
    if (shape.kind === "map")
      return { ...facts, type: "object", additionalProperties: this.#schema(shape.item, facts.additionalProperties) };
    if ("name" in shape || /^[A-Z]/.test(shape.kind)) return this.refer(this.use(shape), facts);
    return { ...facts, ...this.#special(shape) };
  }
}
