import { type Event, parseEvents, YAMLException } from "js-yaml";
import { badRequest, type StatusError } from "../status.ts";
import { assertFewValues, MAX_NESTING, tooDeep } from "./json.ts";

/** Events, and the text that they point into. */
export type ParsedYaml = { readonly source: string; readonly events: Event[] };

/** How many characters may be parsed again after indenting a line, and the least that one attempt is charged. */
const MAX_REPARSED = 4 * 1024 * 1024;
const ATTEMPT_COST = 2048;

export function invalidYaml(cause: string): StatusError {
  return badRequest(`error converting YAML to JSON: yaml: ${cause}`);
}

/** The parser has no limit on nodes, but it reads its limit on depth once for each, so that is where they are counted. */
function countingDepthLimit(): number {
  let nodes = 0;
  const limit: unknown = {
    valueOf(): number {
      assertFewValues(++nodes);
      // The parser counts scalars as levels too.
      return MAX_NESTING + 2;
    },
  };
  return limit as number;
}

/**
 * YAML wants the lines inside brackets and quotes indented past their key. Kubernetes does not, and manifests often
 * close a bracket under the key. Indentation means nothing there, so such a line gets some more.
 */
export function parseYaml(text: string): ParsedYaml {
  let source = text;
  for (let reparsed = 0; ; reparsed += Math.max(source.length, ATTEMPT_COST)) {
    try {
      return { source, events: parseEvents(source, { maxDepth: countingDepthLimit() }) };
    } catch (error) {
      if (error instanceof RangeError) throw tooDeep();
      if (!(error instanceof YAMLException) || !error.mark) throw error;
      if (error.reason.includes("maxDepth")) throw tooDeep();
      const { line, column, position } = error.mark;
      if (error.reason !== "deficient indentation" || reparsed > MAX_REPARSED)
        throw invalidYaml(`line ${line + 1}: ${error.reason}`);
      const start = position - column;
      source = source.slice(0, start) + " ".repeat(column + 8) + source.slice(start);
    }
  }
}
