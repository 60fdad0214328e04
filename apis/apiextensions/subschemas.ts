import type { JSONSchemaProps } from "../generated/apiextensions.v1.ts";

/** A schema as a CRD has it, valid or not, and the path to it. */
export type Node = {
  readonly schema: JSONSchemaProps;
  readonly field: string;
  /** Its name, if it is one of `properties`. */
  readonly key?: string;
};

export function fieldsOf({ schema, field }: Node): Node[] {
  return Object.entries(schema.properties ?? {}).map(([key, child]) => ({
    schema: child,
    field: `${field}.properties[${key}]`,
    key,
  }));
}

export function itemsOf({ schema: { items }, field }: Node): Node[] {
  return items && !Array.isArray(items) ? [{ schema: items, field: `${field}.items` }] : [];
}

function valuesOf({ schema: { additionalProperties }, field }: Node): Node[] {
  return typeof additionalProperties === "object"
    ? [{ schema: additionalProperties, field: `${field}.additionalProperties` }]
    : [];
}

/** The schemas under `allOf`, `anyOf`, `oneOf` and `not`, which speak of the same value. */
export function junctorsOf({ schema, field }: Node): Node[] {
  const listed = (["allOf", "anyOf", "oneOf"] as const).flatMap((junctor) =>
    (schema[junctor] ?? []).map((child, i) => ({ schema: child, field: `${field}.${junctor}[${i}]` })),
  );
  return schema.not ? [...listed, { schema: schema.not, field: `${field}.not` }] : listed;
}

/** A schema and all below it. It keeps its own stack, since nested generators take time by their depth. */
export function* descend<T extends Node>(root: T, childrenOf: (node: T) => T[]): Generator<T> {
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    yield node;
    for (const child of childrenOf(node).reverse()) stack.push(child);
  }
}

/** The schemas of a value's fields, map values and items. */
export function partsOf(node: Node): Node[] {
  return [...fieldsOf(node), ...valuesOf(node), ...itemsOf(node)];
}

/** Whether a field is one that Kubernetes defines for every resource. */
export function isHeader(key: string | undefined): boolean {
  return key === "apiVersion" || key === "kind" || key === "metadata";
}
