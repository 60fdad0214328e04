// From a refusal to the lines of the text that caused it.

import { EVENT_ID, getScalarValue } from "js-yaml";
import { StatusError } from "../../client/index.ts";
import { decodeYaml } from "../../machinery/codecs/yaml.ts";
import { parseYaml } from "../../machinery/codecs/yaml-events.ts";
import type { Json } from "../../machinery/json.ts";
import { messageOf } from "../../machinery/text.ts";

/** `line` counts from 1, and is absent for a problem of the whole object. */
export type Problem = {
  readonly message: string;
  readonly field?: string;
  readonly line?: number;
  /** For a mismatch of types, whose field has no indexes: the JSON type of the value at fault. */
  readonly found?: string;
};

/** Fields come as `a.b[0].c`, `a[key]` and `a.key`, and keys may hold dots, so paths are compared in this one form. */
function dotted(field: string): string {
  return field.replaceAll("[", ".").replaceAll("]", "");
}

/** The line of each path. Paths are there without their indexes too, as a mismatch of types names them. */
function linesOfPaths(text: string): Map<string, number> {
  const { source, events } = parseYaml(text);
  const lines = new Map<string, number>();
  let [next, line, counted] = [1, 1, 0];

  function note(offset: number, ...paths: string[]): void {
    for (; counted < offset; counted++) if (source[counted] === "\n") line++;
    for (const path of paths) if (!lines.has(path)) lines.set(path, line);
  }
  function walk(path: string, bare: string): string {
    const event = events[next++];
    if (event?.type === EVENT_ID.SCALAR) {
      note(event.valueStart, path);
      return getScalarValue(source, event);
    }
    if (event?.type !== EVENT_ID.MAPPING && event?.type !== EVENT_ID.SEQUENCE) return "";
    note(event.start, path);
    for (let index = 0; (events[next]?.type ?? EVENT_ID.POP) !== EVENT_ID.POP; index++) {
      if (event.type === EVENT_ID.SEQUENCE) walk(`${path}.${index}`, bare);
      else {
        const key = walk(path, bare);
        note(counted, `${path}.${key}`, `${bare}.${key}`);
        walk(`${path}.${key}`, `${bare}.${key}`);
      }
    }
    next++;
    return "";
  }
  walk("", "");
  return lines;
}

function jsonTypeOf(value: Json | undefined): string {
  if (Array.isArray(value)) return "array";
  return typeof value === "boolean" ? "bool" : typeof value === "bigint" ? "number" : typeof value;
}

/** The first path through `fields`, with the indexes and keys between them, that ends in a value of the type. */
function pathTo(value: Json | undefined, fields: readonly string[], found: string): string[] | undefined {
  const [type, text] = found.split(" ");
  if (fields.length === 0 && jsonTypeOf(value) === type && (!text || String(value) === text)) return [];
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, inner] of Object.entries(value)) {
    const isPassed = Array.isArray(value) || fields.length === 0;
    const rest = (isPassed || key === fields[0]) && pathTo(inner, isPassed ? fields : fields.slice(1), found);
    if (rest) return [key, ...rest];
  }
  return undefined;
}

/** A field that the text lacks is shown at the nearest parent that it has. */
export function locate(text: string, problems: readonly Problem[]): Problem[] {
  const lines = problems.some(({ field }) => field) ? linesOfPaths(text) : undefined;
  return problems.map((problem) => {
    const { field = "", found } = problem;
    const exact = found && pathTo(decodeYaml(text), field.split("."), found);
    let path = `.${exact ? exact.join(".") : dotted(field)}`;
    while (path && !lines?.has(path)) path = path.slice(0, path.lastIndexOf("."));
    return path ? { ...problem, line: lines?.get(path) } : problem;
  });
}

/** Kubernetes explains a bad quantity with a regular expression. */
function plainly(message: string): string {
  return /quantities must match|unable to parse quantity/.test(message)
    ? "must be a quantity, such as 512Mi, 1Gi, 1G or 250m"
    : message;
}

export function problemsOf(error: unknown): Problem[] {
  const causes = error instanceof StatusError ? error.details?.causes : undefined;
  if (causes?.length) return causes.map(({ field, message = "" }) => ({ field, message: plainly(message) }));
  // The rest name their place only in their message.
  const message = messageOf(error);
  const syntax = /yaml: line (\d+): (.*)/.exec(message);
  if (syntax) return [{ line: Number(syntax[1]), message: `Not valid YAML: ${syntax[2]}` }];
  const strict = [...message.matchAll(/(unknown|duplicate) field "([^"]*)"/g)];
  if (strict.length) return strict.map(([, fault, field]) => ({ field, message: `${fault} field` }));
  const [, fault, place] = /cannot be handled as a \w+: (.*) \(at (\S+)\)$/.exec(message) ?? [];
  if (fault) return [{ field: place, message: plainly(fault) }];
  const [, found, field, type] =
    /cannot unmarshal (.*?) into Go struct field \w*\.(\S+) of type (\S+)/.exec(message) ?? [];
  return [found ? { field, found, message: `must be of type ${type}, not ${found}` } : { message }];
}
