import { DYN, type Type, typeOfSchema } from "../../machinery/cel/index.ts";
import { asResource } from "../../machinery/cel/schema-types.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import type { ExpressionWarning } from "../generated/admissionregistration.v1.ts";
import { Compiler } from "./expressions.ts";
import type { PolicyView } from "./policies.ts";

/** A kind that a policy matches, with the schema of its whole objects. */
export type Matched = {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly schema: Schema;
};

/** A status must fit in its object, however many expressions are wrong in however many kinds. */
const MAX_CHARACTERS = 128 * 1024;

function typeOf(schema: Schema | undefined): Type {
  return typeOfSchema(schema && asResource(schema)) ?? DYN;
}

/** Where a policy's validations would not compile if `object` and `params` had their real types. */
export function expressionWarnings(
  spec: PolicyView,
  kinds: readonly Matched[],
  params: Schema | undefined,
): ExpressionWarning[] {
  const compilers = kinds.map(({ group, version, kind, schema }) => {
    const compiler = new Compiler(spec.paramKind !== undefined, { object: typeOf(schema), params: typeOf(params) });
    for (const { name, expression } of spec.variables ?? []) compiler.declare(name, expression);
    return { compiler, heading: `${group}/${version}, Kind=${kind}` };
  });
  const warnings: ExpressionWarning[] = [];
  let characters = 0;
  for (const [i, validation] of (spec.validations ?? []).entries()) {
    for (const key of ["expression", "messageExpression"] as const) {
      const source = validation[key];
      if (!source) continue;
      const warning = compilers
        .flatMap(({ compiler, heading }) => {
          const { fault } = compiler.compile(key === "expression" ? "validation" : "message", source);
          return fault ? [`${heading}: ${fault.replace("compilation failed: ", "")}\n`] : [];
        })
        .join("\n");
      characters += warning.length;
      if (characters > MAX_CHARACTERS) return warnings;
      if (warning) warnings.push({ fieldRef: `spec.validations[${i}].${key}`, warning });
    }
  }
  return warnings;
}
