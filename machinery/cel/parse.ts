import { CompileError, type Issue } from "./errors.ts";
import { expandBind, expandMacro } from "./macros.ts";
import { children, dottedName, type Entry, type Expr } from "./syntax.ts";
import { syntaxError, type Token, tokenAt } from "./tokens.ts";
import { codePoints, UINT, type Value } from "./values.ts";

/** Kubernetes' limits. */
const MAX_EXPRESSION_LENGTH = 100_000;
const DEEPEST_NESTING = 250;

/** From the loosest binding to the tightest. */
const BINARY = [
  ["==", "!=", "<", "<=", ">", ">=", "in"],
  ["+", "-"],
  ["*", "/", "%"],
];
const KEYWORDS = /^(?:true|false|null|in)$/;
export const RESERVED =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

class Parser {
  readonly #source: string;
  readonly #hasBind: boolean;
  #token: Token;
  #depth = 0;

  constructor(source: string, hasBind: boolean) {
    this.#hasBind = hasBind;
    this.#source = source;
    this.#token = tokenAt(source, 0);
  }

  whole(): Expr {
    const tree = this.#expression();
    if (this.#token.kind !== "end") this.#unexpected("<EOF>");
    this.#limitHeight(tree, 0);
    return tree;
  }

  readonly #refuse = (issue: Issue): never => {
    throw CompileError.of(this.#source, [issue]);
  };

  #unexpected(wanted: string): never {
    throw syntaxError(this.#source, this.#token.offset, `mismatched input '${this.#token.text}' expecting ${wanted}`);
  }

  /** Chains such as `1 + 1 + …` grow tall without nesting, and every later pass recurses. */
  #limitHeight(node: Expr, above: number): void {
    if (above > DEEPEST_NESTING) this.#refuse({ offset: -1, message: "max recursion depth exceeded" });
    for (const child of children<unknown>(node)) this.#limitHeight(child, above + 1);
  }

  #next(): Token {
    const token = this.#token;
    this.#token = tokenAt(this.#source, token.offset + token.text.length);
    return token;
  }

  #take(text: string): Token | undefined {
    return this.#token.text === text ? this.#next() : undefined;
  }

  #expect(text: string): void {
    if (!this.#take(text)) this.#unexpected(`'${text}'`);
  }

  #expression(): Expr {
    if (++this.#depth > DEEPEST_NESTING)
      this.#refuse({ offset: -1, message: `expression recursion limit exceeded: ${DEEPEST_NESTING}` });
    let node = this.#logic("||");
    const question = this.#take("?");
    if (question) {
      const yes = this.#logic("||");
      this.#expect(":");
      node = { kind: "choice", offset: question.offset, condition: node, yes, no: this.#expression() };
    }
    this.#depth--;
    return node;
  }

  #logic(operator: "&&" | "||"): Expr {
    const operand = (): Expr => (operator === "||" ? this.#logic("&&") : this.#binary(0));
    const first = operand();
    const { offset } = this.#token;
    const operands = [first];
    while (this.#take(operator)) operands.push(operand());
    return operands.length === 1 ? first : { kind: "logic", offset, operator, operands };
  }

  #binary(level: number): Expr {
    const operators = BINARY[level];
    if (!operators) return this.#unary();
    let node = this.#binary(level + 1);
    while (operators.includes(this.#token.text)) {
      const { text, offset } = this.#next();
      const name = text === "in" ? "@in" : `_${text}_`;
      node = { kind: "call", offset, name, method: false, args: [node, this.#binary(level + 1)] };
    }
    return node;
  }

  #unary(): Expr {
    const { text, offset } = this.#token;
    let count = 0;
    if (text === "!" || text === "-") while (this.#take(text)) count++;
    // The least int has no positive twin, so a lone minus belongs to the number after it.
    if (text === "-" && count === 1 && (this.#token.kind === "int" || this.#token.kind === "double"))
      return this.#member({ kind: "literal", offset, value: this.#number(true) });
    const operand = this.#member(this.#primary());
    return count % 2 ? { kind: "call", offset, name: `${text}_`, method: false, args: [operand] } : operand;
  }

  #member(start: Expr): Expr {
    for (let node = start; ; ) {
      const { offset } = this.#token;
      if (this.#take("[")) {
        const optional = Boolean(this.#take("?"));
        node = { kind: "index", offset, operand: node, optional, key: this.#expression() };
        this.#expect("]");
      } else if (this.#take(".")) {
        const mode = this.#take("?") ? "optional" : "get";
        const field = this.#identifier();
        const isCall = mode === "get" && this.#token.text === "(";
        node = isCall ? this.#call(field, node) : { kind: "select", offset, operand: node, field, mode };
      } else {
        const typeName = this.#token.text === "{" ? dottedName(node) : undefined;
        if (typeName === undefined) return node;
        this.#next();
        node = { kind: "map", offset, typeName, entries: this.#entries("}", () => this.#fieldName()) };
      }
    }
  }

  #identifier(): string {
    if (this.#token.kind !== "word" || KEYWORDS.test(this.#token.text)) this.#unexpected("IDENTIFIER");
    return this.#next().text;
  }

  #call(name: string, receiver?: Expr): Expr {
    const { offset } = this.#next();
    const args = receiver ? [receiver] : [];
    if (!this.#take(")")) {
      do args.push(this.#expression());
      while (this.#take(","));
      this.#expect(")");
    }
    const call = expandMacro({ kind: "call", offset, name, method: Boolean(receiver), args }, this.#refuse);
    return this.#hasBind ? expandBind(call, this.#refuse) : call;
  }

  #number(negative: boolean): Value {
    const { kind, text, offset } = this.#next();
    if (kind === "double") {
      if (Number.isFinite(Number(text))) return negative ? -Number(text) : Number(text);
    } else if (kind === "uint") {
      const value = BigInt(text.slice(0, -1));
      if (value === BigInt.asUintN(64, value)) return UINT.of(value);
    } else {
      const value = negative ? -BigInt(text) : BigInt(text);
      if (value === BigInt.asIntN(64, value)) return value;
    }
    return this.#refuse({ offset, message: `invalid ${kind} literal` });
  }

  #fieldName(): Expr {
    return { kind: "literal", offset: this.#token.offset, value: this.#identifier() };
  }

  #entries(closing: "]" | "}", readKey?: () => Expr): Entry<unknown>[] {
    const entries: Entry<unknown>[] = [];
    if (!this.#take(","))
      while (this.#token.text !== closing) {
        const optional = Boolean(this.#take("?"));
        const key = readKey?.();
        if (key) this.#expect(":");
        entries.push({ key, optional, value: this.#expression() });
        if (!this.#take(",")) break;
      }
    this.#expect(closing);
    return entries;
  }

  #primary(): Expr {
    const { kind, text, offset, value } = this.#token;
    const negative = Boolean(this.#take("-"));
    if (/^(?:int|double)$/.test(this.#token.kind) || kind === "uint")
      return { kind: "literal", offset, value: this.#number(negative) };
    if (negative) this.#unexpected("a number");
    if (value !== undefined || text === "true" || text === "false" || text === "null") {
      this.#next();
      return { kind: "literal", offset, value: value ?? JSON.parse(text) };
    }
    if (this.#take("[")) return { kind: "list", offset, entries: this.#entries("]") };
    if (this.#take("{")) return { kind: "map", offset, entries: this.#entries("}", () => this.#expression()) };
    if (this.#take("(")) {
      const inner = this.#expression();
      this.#expect(")");
      return inner;
    }
    if (!this.#take(".") && kind !== "word") this.#unexpected("an expression");
    const name = this.#identifier();
    if (RESERVED.test(name)) this.#refuse({ offset, message: `reserved identifier: ${name}` });
    return this.#token.text === "(" ? this.#call(name) : { kind: "name", offset, name };
  }
}

/** The syntax tree, with macros expanded. Throws a `CompileError`. */
export function parse(source: string, hasBind = false): Expr {
  const size = codePoints(source).length;
  if (size <= MAX_EXPRESSION_LENGTH) return new Parser(source, hasBind).whole();
  const message = `expression code point size exceeds limit: size: ${size}, limit ${MAX_EXPRESSION_LENGTH}`;
  throw CompileError.of(source, [{ offset: -1, message }]);
}
