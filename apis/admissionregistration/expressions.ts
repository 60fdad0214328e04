import {
  authorizerDeclarations,
  Budget,
  CompileError,
  CostError,
  compile,
  type Declarations,
  DYN,
  describeType,
  NULL,
  objectType,
  type Program,
  patchDeclarations,
  type Type,
} from "../../machinery/cel/index.ts";
import { type FieldErrors, invalid, required } from "../../machinery/field-errors.ts";
import { namespaceType, requestType } from "./variables.ts";

/** What an expression is for, which settles what it may read and must give. */
type Purpose = "condition" | "variable" | "validation" | "message" | "annotation" | "configuration" | "patch";

/** The types of what a policy judges and is given. */
export type Subjects = { readonly object: Type; readonly params: Type };

/** A fault stands in for the program, and is reported when that would have run. */
export type Expression = { readonly source: string; readonly program?: Program; readonly fault?: string };

let common: ReturnType<typeof authorizerDeclarations> | undefined;
let subjects: Declarations["variables"] | undefined;

const RESULTS: Readonly<Record<Purpose, readonly string[]>> = {
  condition: ["bool"],
  variable: [],
  validation: ["bool"],
  message: ["string"],
  annotation: ["string", "null"],
  configuration: ["Object"],
  patch: ["list(JSONPatch)"],
};

/** A variable keeps its type, except that objects become dynamic. */
function loosened(type: Type): Type {
  if (type.field || type === NULL) return DYN;
  return type.params.length ? { ...type, params: type.params.map(loosened) } : type;
}

/** Compiles the expressions of one object, within one budget. Each sees the variables declared before it. */
export class Compiler {
  readonly #budget = new Budget();
  readonly #given: Declarations["variables"];
  readonly #variables: Record<string, Type> = Object.create(null);

  constructor(hasParams = false, { object, params }: Subjects = { object: DYN, params: DYN }) {
    this.#given = { object, oldObject: object, ...(hasParams && { params }) };
  }

  declare(name: string, source: string): Expression {
    const expression = this.compile("variable", source);
    this.#variables[name] = loosened(expression.program?.type ?? DYN);
    return expression;
  }

  compile(purpose: Purpose, source: string): Expression {
    try {
      const program = compile(source, this.#declarations(purpose), { budget: this.#budget });
      const wanted = RESULTS[purpose];
      if (wanted.length === 0 || wanted.includes(describeType(program.type))) return { source, program };
      const names = wanted.map((name) => (name === "null" ? NULL.name : name)).join(" ");
      const wants = wanted.length > 1 ? `one of [${names}]` : names;
      return { source, fault: `must evaluate to ${wants} but got ${describeType(program.type)}` };
    } catch (error) {
      if (error instanceof CompileError) return { source, fault: error.message };
      if (error instanceof CostError) return { source, fault: "the object's expressions take too long to compile" };
      throw error;
    }
  }

  #declarations(purpose: Purpose): Declarations {
    common ??= authorizerDeclarations();
    subjects ??= { request: requestType(), namespaceObject: namespaceType() };
    const patching = purpose === "configuration" || purpose === "patch" ? patchDeclarations() : undefined;
    return {
      objectNamed: patching?.objectNamed,
      functions: patching ? [...common.functions, ...patching.functions] : common.functions,
      variables: {
        ...subjects,
        ...this.#given,
        ...(purpose !== "message" && common.variables),
        ...(purpose !== "condition" && { variables: objectType("kubernetes.variables", this.#variables) }),
      },
    };
  }
}

export function* validateExpression({ source, fault }: Expression, field: string): FieldErrors {
  if (!source.trim()) yield required(field, "expression is not specified");
  else if (fault) yield invalid(field, source, fault);
}
