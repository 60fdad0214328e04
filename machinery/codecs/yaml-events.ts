import { type Event, getScalarValue, parseEvents, SCALAR_STYLE, type ScalarEvent, YAMLException } from "js-yaml";
import { badRequest, type StatusError } from "../status.ts";
import { assertFewValues, MAX_NESTING, tooDeep } from "./json.ts";

/** Events, and the text that they point into. */
export type ParsedYaml = { readonly source: string; readonly events: Event[] };

/** How many characters may be parsed again after repairs, and the least that one attempt is charged. */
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
 * To Kubernetes, a colon or a dash before a comma or a closing bracket is text, as in `[fe80::, -]`. The parser is shown
 * a letter in its place. Values are cut from the text itself, so nothing has to be put back.
 */
function withoutFalseIndicators(source: string): string {
  return source.replace(/[:-](?=[,\]}])(?<!["'][ \t]*:)/g, "z");
}

/** The text, changed so that the parser reads what Kubernetes does where it stopped. Nothing, if both refuse it. */
function repaired(source: string, reason: string, position: number, column: number): string | undefined {
  const indented = (at: number, by: number): string => source.slice(0, at) + " ".repeat(by) + source.slice(at);
  // Manifests often close a bracket under its key. Indentation means nothing inside brackets and quotes.
  if (reason === "deficient indentation") return indented(position - column, column + 8);
  if (/^\S#/.test(source.slice(position - 1, position + 1))) return indented(position, 1);
  if (reason === "unknown escape sequence" && source[position] === "'")
    return source.slice(0, position - 1) + source.slice(position);
  return undefined;
}

/** Kubernetes reads YAML 1.1, loosely. The parsers that JavaScript has all read 1.2, so their input is adapted. */
export function parseYaml(text: string): ParsedYaml {
  let source = text;
  for (let reparsed = 0; ; reparsed += Math.max(source.length, ATTEMPT_COST)) {
    try {
      return { source, events: parseEvents(withoutFalseIndicators(source), { maxDepth: countingDepthLimit() }) };
    } catch (error) {
      if (error instanceof RangeError) throw tooDeep();
      if (!(error instanceof YAMLException) || !error.mark) throw error;
      if (error.reason.includes("maxDepth")) throw tooDeep();
      const { line, column, position } = error.mark;
      const next = reparsed > MAX_REPARSED ? undefined : repaired(source, error.reason, position, column);
      if (next === undefined) throw invalidYaml(`line ${line + 1}: ${error.reason}`);
      source = next;
    }
  }
}

/** A scalar's text. A block that ends the body without a line break has none, though the parser gives it one. */
export function scalarText(source: string, event: ScalarEvent): string {
  const text = getScalarValue(source, event);
  const isBlock = event.style === SCALAR_STYLE.LITERAL_BLOCK || event.style === SCALAR_STYLE.FOLDED_BLOCK;
  return isBlock && !/[\r\n]/.test(source.charAt(event.valueEnd - 1)) ? text.replace(/\n$/, "") : text;
}
