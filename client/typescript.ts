import type { CustomResourceDefinition, JSONSchemaProps } from "../apis/generated/apiextensions.v1.ts";
import { isObject, printJson } from "../machinery/json.ts";
import { compareTexts } from "../machinery/text.ts";

/** Anything deeper is typed as JSON: the compiler gives up long before this. */
const DEEPEST = 64;
const ANY = "edgeplane.Json";
const TYPE_META: Readonly<Record<string, string>> = {
  apiVersion: "apiVersion?: string;",
  kind: "kind?: string;",
  metadata: "metadata: edgeplane.ObjectMeta;",
};
const RESERVED =
  "arguments await break case catch class const continue debugger default delete do edgeplane else enum eval export " +
  "extends false finally for function if implements import in instanceof interface let new null package private " +
  "protected public return static super switch this throw true try typeof var void while with yield";

/** JSON leaves these two bare, and the compiler ends a line at them. */
function literal(value: unknown): string {
  return printJson(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

/** Neither ends the comment early nor speaks to the compiler. */
function comment(description: string | undefined, indent: string): string {
  if (!description?.trim()) return "";
  const safe = description
    .trim()
    .replaceAll("*/", "*\\/")
    .replaceAll(/(?<![\w\\])@/g, "\\@");
  const lines = safe.split(/\r\n|[\n\r\u2028\u2029]/);
  if (lines.length === 1) return `${indent}/** ${lines[0]} */\n`;
  return `${indent}/**\n${lines.map((line) => `${`${indent} * ${line}`.trimEnd()}\n`).join("")}${indent} */\n`;
}

function objectType(schema: JSONSchemaProps, depth: number, isResource: boolean): string {
  const indent = "  ".repeat(depth + 1);
  const required = new Set(schema.required);
  const fields = Object.entries(schema.properties ?? {})
    .filter(([key]) => !(isResource && Object.hasOwn(TYPE_META, key)))
    // In the order that a server sends them, so that a file gives the same output.
    .sort(([a], [b]) => compareTexts(a, b))
    .map(([key, given]) => {
      // In a file, a key with nothing after it is null.
      const field = given ?? {};
      // The server fills in a default, so a reader always finds one.
      const mark = required.has(key) || field.default != null ? "" : "?";
      const name = /^[A-Za-z_$][\w$]*$/.test(key) ? key : literal(key);
      return `${comment(field.description, indent)}${indent}${name}${mark}: ${typeOf(field, depth + 1)};`;
    });
  const lines = [...(isResource ? Object.values(TYPE_META).map((line) => indent + line) : []), ...fields];

  const { additionalProperties: others } = schema;
  if (isObject(others) && !lines.length) lines.push(`${indent}[key: string]: ${typeOf(others, depth + 1)};`);
  else if (others || schema["x-kubernetes-preserve-unknown-fields"])
    lines.push(`${indent}[key: string]: ${ANY} | undefined;`);
  return lines.length ? `{\n${lines.join("\n")}\n${"  ".repeat(depth)}}` : "{ [key: string]: never }";
}

function alternatives(schema: JSONSchemaProps, depth: number): string[] {
  if (depth > DEEPEST) return [ANY];
  const choices = schema.enum?.filter((choice) => choice !== null) ?? [];
  if (choices.length && choices.every((choice) => typeof choice !== "object" && typeof choice !== "bigint"))
    return choices.map(literal);
  if (schema["x-kubernetes-int-or-string"]) return ["number", "string"];
  switch (schema.type) {
    case "string":
    case "boolean":
    case "number":
      return [schema.type];
    case "integer":
      return [schema.format === "int64" ? "edgeplane.Int64" : "number"];
    case "object":
      return [objectType(schema, depth, schema["x-kubernetes-embedded-resource"] === true)];
    case "array": {
      const item = schema.items && !Array.isArray(schema.items) ? union(schema.items, depth + 1) : [ANY];
      return [item.length > 1 ? `(${item.join(" | ")})[]` : `${item[0]}[]`];
    }
    default:
      return [ANY];
  }
}

function union(schema: JSONSchemaProps, depth: number): string[] {
  return [...alternatives(schema, depth), ...(schema.nullable ? ["null"] : [])];
}

function typeOf(schema: JSONSchemaProps, depth: number): string {
  return union(schema, depth).join(" | ");
}

function pascalCase(text: string): string {
  return text.replaceAll(/(?:^|[^A-Za-z0-9]+)([A-Za-z0-9]?)/g, (_match, first: string) => first.toUpperCase());
}

/** `ipPools`: the plural, with the kind's word breaks where they agree. */
export function refName(kind: string, plural: string): string {
  const stem = kind.replace(/y$/, "");
  const name = pascalCase(plural.startsWith(stem.toLowerCase()) ? stem + plural.slice(stem.length) : plural);
  return name.replace(/^[A-Z]+(?=[A-Z][a-z])|^[A-Z]/, (start) => start.toLowerCase());
}

/** A module with a type and a `ResourceRef` for each served version. The storage version gets the bare name. */
export function printTypes(definitions: readonly CustomResourceDefinition[]): string {
  const taken = new Set(RESERVED.split(" "));
  const unique = (name: string, group: string): string => {
    let free = taken.has(name) ? name + pascalCase(group) : name;
    while (taken.has(free)) free += "_";
    taken.add(free);
    return free;
  };
  const declarations = definitions.flatMap(({ spec: { group, names, scope, versions } }) =>
    (versions ?? [])
      .filter(({ served }) => served)
      .map(({ name: version, storage, schema: validation }) => {
        const { kind, plural } = names;
        const suffix = storage ? "" : pascalCase(version);
        const type = unique(pascalCase(kind) + suffix, group);
        const schema = validation?.openAPIV3Schema ?? { "x-kubernetes-preserve-unknown-fields": true };
        const ref = { apiVersion: `${group}/${version}`, kind, plural, isNamespaced: scope === "Namespaced" };
        return [
          `${comment(schema.description, "")}export type ${type} = ${objectType(schema, 0, true)};\n`,
          `export const ${unique(refName(kind, plural) + suffix, group)}: edgeplane.ResourceRef<${type}> = {`,
          ...Object.entries(ref).map(([key, value]) => `  ${key}: ${literal(value)},`),
          "};\n",
        ].join("\n");
      }),
  );
  const header =
    '// Generated by `edgeplane types`. Do not edit.\nimport type * as edgeplane from "edgeplane/client";\n';
  return [header, ...declarations].join("\n");
}
