import { disallowed, type FieldErrors, invalid, required } from "../../machinery/field-errors.ts";
import { deepEqual, own } from "../../machinery/json.ts";
import type { SchemaBudget } from "../../machinery/schema/budget.ts";
import { compilePattern } from "../../machinery/schema/patterns.ts";
import type { JSONSchemaProps } from "../generated/apiextensions.v1.ts";
import { allBelow, mustBe } from "./keywords.ts";
import { descend, fieldsOf, itemsOf, junctorsOf, type Node, partsOf } from "./subschemas.ts";

/** These give a value its structure, which must be plain without looking into `allOf`, `anyOf`, `oneOf` or `not`. */
const STRUCTURE = [
  ["type", "empty"],
  ["additionalProperties", "undefined"],
  ["default", "undefined"],
  ["title", "empty"],
  ["description", "empty"],
  ["nullable", "false"],
  ["x-kubernetes-preserve-unknown-fields", "false"],
  ["x-kubernetes-embedded-resource", "false"],
  ["x-kubernetes-int-or-string", "false"],
  ["x-kubernetes-list-map-keys", "empty"],
  ["x-kubernetes-list-type", "undefined"],
  ["x-kubernetes-map-type", "undefined"],
  ["x-kubernetes-validations", "empty"],
] as const;

const HEADER_TYPES = { apiVersion: "string", kind: "string", metadata: "object" };

/** The one place where a junctor may name types: to spell out int-or-string. */
function withoutIntOrString(schema: JSONSchemaProps): JSONSchemaProps {
  const isSpelledOut = deepEqual(schema.anyOf, [{ type: "integer" }, { type: "string" }]);
  return isSpelledOut ? { ...schema, anyOf: undefined } : schema;
}

function* validateJunctors({ schema, field }: Node): FieldErrors {
  const allOf = schema.allOf?.map((child, i) => (i === 0 ? withoutIntOrString(child) : child));
  for (const junctor of junctorsOf({ schema: { ...withoutIntOrString(schema), allOf }, field })) {
    for (const nested of descend(junctor, (node) => [...fieldsOf(node), ...itemsOf(node), ...junctorsOf(node)])) {
      for (const [keyword, unset] of STRUCTURE)
        if ((nested.schema[keyword] ?? false) !== false || (keyword === "default" && nested.schema.default === false))
          yield disallowed(`${nested.field}.${keyword}`, `must be ${unset} to be structural`);
      if (nested.key === "metadata") yield disallowed(nested.field, "must not be specified in a nested context");
    }
  }
}

/** Whatever a junctor speaks of must also be declared outside it. */
function* validateDeclared(junctor: Node, outer: JSONSchemaProps | undefined, field: string): FieldErrors {
  if (!outer) {
    yield required(field, `because it is defined in ${junctor.field}`);
    return;
  }
  for (const nested of junctorsOf(junctor)) yield* validateDeclared(nested, outer, field);
  for (const items of itemsOf(junctor))
    yield* validateDeclared(items, itemsOf({ schema: outer, field })[0]?.schema, `${field}.items`);
  for (const child of fieldsOf(junctor))
    yield* validateDeclared(child, own(outer.properties, child.key ?? ""), `${field}.properties[${child.key}]`);
}

function* validateResource({ schema, field }: Node, where: string): FieldErrors {
  for (const [key, wanted] of Object.entries(HEADER_TYPES)) {
    const header = own(schema.properties, key);
    if (header && header.type !== wanted)
      yield invalid(`${field}.properties[${key}].type`, header.type ?? "", `must be ${wanted}`);
  }
  if (schema.additionalProperties !== undefined)
    yield disallowed(`${field}.additionalProperties`, `must not be used ${where}`);
}

function* validateNode(node: Node, isRoot: boolean): FieldErrors {
  const { schema, field } = node;
  const isIntOrString = schema["x-kubernetes-int-or-string"];
  const preserves = schema["x-kubernetes-preserve-unknown-fields"];
  if (schema.type === "array" && !itemsOf(node).length) yield required(`${field}.items`, "must be specified");
  for (const extension of ["x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"] as const)
    if (isIntOrString && schema[extension])
      yield invalid(`${field}.${extension}`, true, "must be false if x-kubernetes-int-or-string is true");

  if (schema["x-kubernetes-embedded-resource"]) {
    const why = "if x-kubernetes-embedded-resource is true";
    yield* mustBe(schema.type, "object", `${field}.type`, why);
    yield* validateResource(node, "if x-kubernetes-embedded-resource is set");
    if (!preserves && !schema.properties)
      yield required(`${field}.properties`, `must not be empty ${why} without x-kubernetes-preserve-unknown-fields`);
  } else if (!schema.type && !isIntOrString && !preserves) {
    const parts = field.endsWith(".items") ? "array items" : "object fields";
    yield required(`${field}.type`, `must not be empty ${isRoot ? "at the root" : `for specified ${parts}`}`);
  }
  yield* validateJunctors(node);
}

function restrictsOnlyNames({ type, default: _, properties, ...rest }: JSONSchemaProps): boolean {
  const isName = (key: string): boolean => key === "name" || key === "generateName";
  return Object.keys(properties ?? {}).every(isName) && Object.values(rest).every((value) => value === undefined);
}

function* validateRoot(root: Node): FieldErrors {
  const { schema, field } = root;
  if (schema.type) yield* mustBe(schema.type, "object", `${field}.type`, "at the root");
  yield* validateResource(root, "at the root");
  const metadata = schema.properties?.metadata;
  if (metadata && !restrictsOnlyNames(metadata)) {
    const detail = "must not specify anything other than name and generateName, but metadata is implicitly specified";
    yield disallowed(`${field}.properties[metadata]`, detail);
  }
  // Kubernetes asks this of the root's junctors alone.
  for (const junctor of junctorsOf(root)) yield* validateDeclared(junctor, schema, field);
}

/** Checks that a schema gives every value one type and shape, which pruning, defaulting and apply rely on. */
export function* validateStructural(root: Node, budget: SchemaBudget): FieldErrors {
  yield* validateRoot(root);
  for (const node of descend(root, partsOf)) yield* validateNode(node, node.field === root.field);
  for (const { schema, field } of descend(root, allBelow)) {
    const fault = schema.pattern && compilePattern(schema.pattern, budget);
    if (typeof fault === "string")
      yield invalid(`${field}.pattern`, schema.pattern, `must be a valid regular expression, but isn't: ${fault}`);
  }
}
