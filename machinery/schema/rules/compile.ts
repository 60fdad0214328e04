import { BOOL, type Budget, CompileError, compile, type Program, STRING, type Type } from "../../cel/index.ts";
import { optionalOf } from "../../cel/types.ts";
import type { Schema, ValidationRule } from "../schema.ts";
import { anywhere } from "../walk.ts";
import { sizeAt } from "./sizes.ts";

export const hasRules: (schema: Schema) => boolean = anywhere((schema) => schema["x-kubernetes-validations"]?.length);

/** Where a rule stands: the schema of `self`, and its type. */
export type Site = { readonly schema: Schema; readonly type: Type };

/** A program, or why there is none. With a budget, as when a CRD is written, its cost is estimated too. */
function compileAt({ schema, type }: Site, rule: ValidationRule, source: string, budget?: Budget): Program | string {
  const variables = { self: type, oldSelf: rule.optionalOldSelf ? optionalOf(type) : type };
  try {
    return compile(source, { variables }, budget && { budget, sizeAt: (path) => sizeAt(schema, path) });
  } catch (error) {
    if (error instanceof CompileError) return error.message;
    throw error;
  }
}

export function compileRule(site: Site, rule: ValidationRule, budget?: Budget): Program | string {
  const program = compileAt(site, rule, rule.rule, budget);
  return typeof program === "string" || program.type === BOOL ? program : "cel expression must evaluate to a bool";
}

export function compileMessage(site: Site, rule: ValidationRule, budget?: Budget): Program | string | undefined {
  if (!rule.messageExpression) return undefined;
  const program = compileAt(site, rule, rule.messageExpression, budget);
  if (typeof program === "string") return `messageExpression ${program}`;
  return program.type === STRING ? program : "messageExpression must evaluate to a string";
}
