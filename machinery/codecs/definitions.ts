import type { JsonObject } from "../json.ts";

/**
 * An inlined struct has no name, and a field that protobuf leaves out has the number 0. A type is a leaf's or a
 * definition's name, after any of `[]` (list) and `{}` (map). The flags are `p` pointer, `e` omitempty, `z` omitzero,
 * `w` wrapped, `k` keeps an empty list. `facts` are the parts of its OpenAPI schema that the type does not imply.
 */
export type FieldDefinition = readonly [name: string, number: number, type: string, flags: string, facts?: JsonObject];
export type Definition = { readonly fields: readonly FieldDefinition[]; readonly facts?: JsonObject };

const LEAVES = [
  "string",
  "bool",
  "int32",
  "int64",
  "float64",
  "bytes",
  "Time",
  "MicroTime",
  "Quantity",
  "IntOrString",
  "RawExtension",
  "FieldsV1",
  "JSON",
] as const;

export type Leaf = { readonly kind: (typeof LEAVES)[number] };
export type List = { readonly kind: "list"; readonly item: Shape; readonly isWrapped: boolean };
export type Dictionary = { readonly kind: "map"; readonly item: Shape };
/** A place in a CRD's schema that holds either a schema or something else. */
export type Union = { readonly kind: "union"; readonly name: string; readonly schema: Struct; readonly other: Shape };
export type Struct = {
  readonly kind: "struct";
  /** Such as `apps.v1.Deployment`. */
  readonly name: string;
  readonly facts: JsonObject | undefined;
  /** In the order of JSON, with the fields of inlined structs in their place. */
  readonly fields: Field[];
  readonly positions: Map<string, number>;
  /** In the order of protobuf, by number. An inlined struct is one field here. */
  readonly wireFields: Map<number, Field>;
};
export type Shape = Leaf | List | Dictionary | Union | Struct;

export type Field = {
  readonly name: string;
  readonly number: number;
  readonly shape: Shape;
  /** The struct that declares it. */
  readonly owner: string;
  readonly isPointer: boolean;
  /** Whether JSON leaves it out when it is unset. */
  readonly isOmitted: boolean;
  readonly keepsEmpty: boolean;
  readonly facts: JsonObject | undefined;
};

const SCHEMA = "apiextensions.v1.JSONSchemaProps";
const UNIONS: Readonly<Record<string, string>> = {
  JSONSchemaPropsOrArray: `[]${SCHEMA}`,
  JSONSchemaPropsOrBool: "bool",
  JSONSchemaPropsOrStringArray: "[]string",
};

/** Types by name, from a text with one `NAME JSON` line each. Only the lines that a kind reaches are ever parsed. */
export class Definitions {
  readonly #table: string;
  readonly #structs = new Map<string, Struct>();

  constructor(table: string) {
    this.#table = table;
  }

  has(name: string): boolean {
    return this.#structs.has(name) || this.#table.includes(`\n${name} `);
  }

  struct(name: string): Struct {
    return this.#structs.get(name) ?? this.#link(name);
  }

  #link(name: string): Struct {
    const start = this.#table.indexOf(`\n${name} `);
    if (start < 0) throw new Error(`no type is named ${name}`);
    const line = this.#table.slice(start + name.length + 2, this.#table.indexOf("\n", start + 1));
    const { fields, facts }: Definition = JSON.parse(line);

    // Known before its fields are linked, since they may lead back to it.
    const struct: Struct = { kind: "struct", name, facts, fields: [], positions: new Map(), wireFields: new Map() };
    this.#structs.set(name, struct);

    const declared = fields.map((field) => this.#field(name, field));
    for (const field of declared.flatMap(flatten)) struct.positions.set(field.name, struct.fields.push(field) - 1);
    for (const field of declared.sort((a, b) => a.number - b.number))
      if (field.number) struct.wireFields.set(field.number, field);
    return struct;
  }

  #field(owner: string, [name, number, type, flags, facts]: FieldDefinition): Field {
    const shape = this.#shape(type, flags.includes("w"));
    const isPointer = flags.includes("p");
    // In Go, the types with capital names are structs too, and no struct is ever "empty".
    const canBeEmpty = isPointer || !/^(struct|[A-Z])/.test(shape.kind);
    const isOmitted = flags.includes("z") || (flags.includes("e") && canBeEmpty);
    return { name, number, shape, owner, isPointer, isOmitted, keepsEmpty: flags.includes("k"), facts };
  }

  #shape(type: string, isWrapped: boolean): Shape {
    if (type.startsWith("[]")) return { kind: "list", item: this.#shape(type.slice(2), false), isWrapped };
    if (type.startsWith("{}")) return { kind: "map", item: this.#shape(type.slice(2), isWrapped) };
    const other = UNIONS[type];
    if (other) return { kind: "union", name: type, schema: this.struct(SCHEMA), other: this.#shape(other, false) };
    const kind = type === "interface" ? "JSON" : LEAVES.find((leaf) => leaf === type);
    return kind ? { kind } : this.struct(type);
  }
}

function flatten(field: Field): Field[] {
  return !field.name && field.shape.kind === "struct" ? field.shape.fields : [field];
}
