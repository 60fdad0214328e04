import {
  BOOL,
  CompileError,
  compile,
  DYN,
  describeType,
  mapOf,
  objectType,
  STRING,
  type Type,
} from "../../machinery/cel/index.ts";
import { QUANTITY } from "../../machinery/cel/library/quantities.ts";
import { disallowed, type FieldErrors, invalid, tooLong } from "../../machinery/field-errors.ts";
import { byteLength } from "../../machinery/text.ts";
import type { DeviceSelector } from "../generated/resource.v1.ts";
import { needs, type Rule, shape } from "../shared/combinators.ts";
import { listOf, MAX_ENTRIES } from "./rules.ts";

const MAX_EXPRESSION_LENGTH = 10 * 1024;
const MAX_COST = 1_000_000;

const DEVICE: Type = objectType("kubernetes.DRADevice", {
  driver: STRING,
  attributes: mapOf(STRING, mapOf(STRING, DYN)),
  capacity: mapOf(STRING, mapOf(STRING, QUANTITY)),
});

/** The most that a ResourceSlice allows: in a driver's name, in each level of the two maps, and in a value. */
function sizeAt([, field, ...steps]: readonly string[]): number | undefined {
  if (field === "driver") return 63;
  if (steps.at(-1) === "@keys") return steps.length === 1 ? 63 : 32;
  return steps.length < 2 ? MAX_ENTRIES : 64;
}

function* validateExpression(expression: string, field: string): FieldErrors {
  if (byteLength(expression) > MAX_EXPRESSION_LENGTH) return yield tooLong(field, MAX_EXPRESSION_LENGTH);
  try {
    const { type, cost = 0 } = compile(expression, { variables: { device: DEVICE } }, { sizeAt, hasBind: true });
    if (type !== BOOL && type !== DYN)
      yield invalid(field, expression, `must evaluate to bool or the unknown type, not ${describeType(type)}`);
    else if (cost > MAX_COST) yield disallowed(field, "too complex, exceeds cost limit");
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    yield invalid(field, expression, error.message);
  }
}

const selector = shape<DeviceSelector>({ cel: shape({ expression: validateExpression }) }, needs("cel"));

export const selectors: Rule<readonly DeviceSelector[]> = listOf(MAX_ENTRIES, selector);
