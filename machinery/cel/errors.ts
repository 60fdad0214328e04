/** Why an expression was refused. `offset` is where in its source, or -1 for all of it. */
export type Issue = { readonly offset: number; readonly message: string };

const MAX_SNIPPET_LENGTH = 512;

function locate(source: string, { offset, message }: Issue): string {
  if (offset < 0) return `ERROR: <input>:-1:0: ${message}`;
  const before = source.slice(0, offset).split("\n");
  const column = before.at(-1)?.length ?? 0;
  const [line = ""] = source.slice(offset - column).split("\n", 1);
  const snippet = line.length > MAX_SNIPPET_LENGTH ? "" : `\n | ${line}\n | ${".".repeat(column)}^`;
  return `ERROR: <input>:${before.length}:${column + 1}: ${message}${snippet}`;
}

/** An expression that cannot be run. The message is worded as Kubernetes words it. */
export class CompileError extends Error {
  static of(source: string, issues: readonly Issue[]): CompileError {
    return new CompileError(`compilation failed: ${issues.map((issue) => locate(source, issue)).join("\n")}`);
  }
}

/** A run that gave no value. Not an `Error`: `&&` and `||` discard many of these, and stack traces are dear. */
export class EvaluationError {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}

/** A run stopped for its cost, which no operator can discard. */
export class CostError extends EvaluationError {
  /** `expression`: this run alone cost too much. `budget`: all the runs that share its budget did. */
  readonly limit: "expression" | "budget";

  constructor(limit: "expression" | "budget") {
    super(
      limit === "expression"
        ? "operation cancelled: actual cost limit exceeded"
        : "validation failed due to running out of cost budget, no further validation rules will be run",
    );
    this.limit = limit;
  }
}

export function fail(message: string): never {
  throw new EvaluationError(message);
}

export function noOverload(): never {
  return fail("no such overload");
}
