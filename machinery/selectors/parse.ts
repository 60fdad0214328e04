import { labelValue, qualifiedName } from "../names.ts";
import { badRequest, type StatusError } from "../status.ts";
import { INTEGER, type Operator, type Requirement, type Selector } from "./selector.ts";

/** A watch keeps both its selectors in a socket attachment of 16 KiB. */
export const MAX_SELECTOR_LENGTH = 6 * 1024;

const TOKEN = /!=|==|[!=<>(),]|[^\s!=<>(),]+/g;
const OPERATORS = new Map<string, Operator>([
  ["=", "In"],
  ["==", "In"],
  ["in", "In"],
  ["!=", "NotIn"],
  ["notin", "NotIn"],
  [">", "Gt"],
  ["<", "Lt"],
]);

const isWord = (token: string | undefined): token is string => token !== undefined && !/^[!=<>(),]/.test(token);

function assertShort(text: string): void {
  if (text.length > MAX_SELECTOR_LENGTH)
    throw badRequest(`a selector may have at most ${MAX_SELECTOR_LENGTH} characters`);
}

function unexpected(token: string | undefined, expected: string): StatusError {
  return badRequest(`unable to parse requirement: found '${token ?? ""}', expected: ${expected}`);
}

/** Takes `(a, b)` off the tokens. A missing value is the empty one. */
function takeSet(tokens: string[]): string[] {
  const [opening] = tokens;
  if (opening !== "(") throw unexpected(opening, "'('");
  const values: string[] = [];
  for (let separator = tokens.shift(); separator !== ")"; separator = tokens.shift()) {
    values.push(takeValue(tokens));
    if (tokens[0] !== "," && tokens[0] !== ")") throw unexpected(tokens[0], "',' or ')'");
  }
  return values;
}

function takeValue(tokens: string[]): string {
  return isWord(tokens[0]) ? (tokens.shift() ?? "") : "";
}

function takeRequirement(tokens: string[]): Requirement {
  const isNegated = tokens[0] === "!" && tokens.shift() !== undefined;
  const key = tokens.shift();
  if (!isWord(key)) throw unexpected(key, "identifier");
  if (isNegated || tokens.length === 0 || tokens[0] === ",")
    return { key, operator: isNegated ? "DoesNotExist" : "Exists", values: [] };
  const sign = tokens.shift() ?? "";
  const operator = OPERATORS.get(sign);
  if (!operator) throw unexpected(sign, "in, notin, =, ==, !=, gt, lt");
  return { key, operator, values: isWord(sign) ? takeSet(tokens) : [takeValue(tokens)] };
}

function assertWellFormed({ key, operator, values }: Requirement): void {
  const isBound = operator === "Gt" || operator === "Lt";
  const [complaint] = [
    ...qualifiedName(key).map((fault) => `key: Invalid value: ${JSON.stringify(key)}: ${fault}`),
    ...values.flatMap((value) =>
      [
        ...(isBound && !INTEGER.test(value) ? ["for 'Gt', 'Lt' operators, the value must be an integer"] : []),
        ...labelValue(value),
      ].map((fault) => `values: Invalid value: ${JSON.stringify(value)}: ${fault}`),
    ),
  ];
  if (complaint) throw badRequest(`unable to parse requirement: ${complaint}`);
}

export function parseLabelSelector(text: string): Selector {
  assertShort(text);
  const tokens: string[] = text.match(TOKEN) ?? [];
  const selector: Requirement[] = [];
  while (tokens.length) {
    const separator = selector.length ? tokens.shift() : ",";
    if (separator !== ",") throw unexpected(separator, "',' or 'end of string'");
    selector.push(takeRequirement(tokens));
  }
  selector.forEach(assertWellFormed);
  return selector;
}

function unescapeValue(value: string): string {
  return value.replace(/\\(.?)|=/gs, (whole, escaped: string | undefined) => {
    if (escaped && "\\,=".includes(escaped)) return escaped;
    const fault = escaped === undefined ? "unescaped character in value" : "invalid escape sequence";
    throw badRequest(`invalid field selector: ${fault}: ${whole}`);
  });
}

export function parseFieldSelector(text: string): Selector {
  assertShort(text);
  return (text.match(/(?:\\.?|[^,\\])+/gs) ?? []).flatMap((term): Requirement[] => {
    const [, key, sign, value = ""] = /^(.*?)(!=|==|=)(.*)$/s.exec(term) ?? [];
    if (key === undefined) throw badRequest(`invalid selector: '${text}'; can't understand '${term}'`);
    return key || value ? [{ key, operator: sign === "!=" ? "NotIn" : "In", values: [unescapeValue(value)] }] : [];
  });
}
