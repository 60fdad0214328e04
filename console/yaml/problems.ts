// From a refusal to the lines of the text that caused it.
import { EVENT_ID, getScalarValue } from "js-yaml";
import { StatusError } from "../../client/index.ts";
import { parseYaml } from "../../machinery/codecs/yaml-events.ts";
import { messageOf } from "../../machinery/text.ts";

/** `line` counts from 1, and is absent for a problem of the whole object. */
export type Problem = { readonly message: string; readonly field?: string; readonly line?: number };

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

/** A field that the text lacks is shown at the nearest parent that it has. */
export function locate(text: string, problems: readonly Problem[]): Problem[] {
  const lines = problems.some(({ field }) => field) ? linesOfPaths(text) : undefined;
  return problems.map((problem) => {
    let path = `.${dotted(problem.field ?? "")}`;
    while (path && !lines?.has(path)) path = path.slice(0, path.lastIndexOf("."));
    return path ? { ...problem, line: lines?.get(path) } : problem;
  });
}

export function problemsOf(error: unknown): Problem[] {
  const causes = error instanceof StatusError ? error.details?.causes : undefined;
  if (causes?.length) return causes.map(({ field, message = "" }) => ({ field, message }));

  // The rest name their place only in their message.
  const message = messageOf(error);
  const syntax = /yaml: line (\d+): (.*)/.exec(message);
  if (syntax) return [{ line: Number(syntax[1]), message: `Not valid YAML: ${syntax[2]}` }];
  const strict = [...message.matchAll(/(unknown|duplicate) field "([^"]*)"/g)];
  if (strict.length) return strict.map(([, fault, field]) => ({ field, message: `${fault} field` }));
  const mismatch = /cannot unmarshal (.*?) into Go struct field \w*\.(\S+) of type (\S+)/.exec(message);
  return [
    mismatch ? { field: mismatch[2], message: `must be of type ${mismatch[3]}, not ${mismatch[1]}` } : { message },
  ];
}
