import { duplicate, type FieldErrors, invalid, nonNegative, required, tooLong } from "../../machinery/field-errors.ts";
import { qualifiedName } from "../../machinery/names.ts";
import { containersOf } from "../core/pod/containers.ts";
import type {
  JobSpec,
  PodFailurePolicyOnExitCodesRequirement,
  PodFailurePolicyOnPodConditionsPattern,
  PodFailurePolicyRule,
  SuccessPolicyRule,
} from "../generated/batch.v1.ts";
import { requiredOneOf } from "../shared/checks.ts";
import { all, among, atMost, each, filled, shape, text } from "../shared/combinators.ts";
import { countIndexes, INDEXES_FORMAT, parseIndexes } from "./indexes.ts";

const MAX_RULES = 20;
const MAX_INDEXES_LENGTH = 64 * 1024;

function* validateExitCodes({ operator, values }: PodFailurePolicyOnExitCodesRequirement, field: string): FieldErrors {
  const codes = values ?? [];
  const at = `${field}.values`;
  yield* requiredOneOf(operator, ["In", "NotIn"], `${field}.operator`);
  if (!codes.length) yield invalid(at, values, "at least one value is required");
  yield* atMost(255)(codes, at);
  const seen = new Set<number>();
  for (const [i, code] of codes.entries()) {
    if (operator === "In" && code === 0) yield invalid(`${at}[${i}]`, code, "must not be 0 for the In operator");
    if (seen.has(code)) yield duplicate(`${at}[${i}]`, code);
    seen.add(code);
  }
  if (codes.some((code, i) => code < (codes[i - 1] ?? code))) yield invalid(at, codes, "must be ordered");
}

const failureRule = shape<PodFailurePolicyRule>(
  {
    action: filled(among("Count", "FailIndex", "FailJob", "Ignore")),
    onExitCodes: validateExitCodes,
    onPodConditions: all<PodFailurePolicyOnPodConditionsPattern[]>(
      atMost(MAX_RULES),
      each(shape({ type: text(qualifiedName), status: among("False", "True", "Unknown") })),
    ),
  },
  function* ({ onExitCodes, onPodConditions }, field) {
    if (!onExitCodes === !onPodConditions)
      yield invalid(field, "", "specifying exactly one of OnExitCodes and OnPodConditions is required");
  },
);

export function* validateFailurePolicy(spec: JobSpec, field: string): FieldErrors {
  const { podFailurePolicy, podReplacementPolicy, backoffLimitPerIndex, template } = spec;
  if (podReplacementPolicy !== undefined) {
    const supported = podFailurePolicy ? among("Failed") : among("Failed", "TerminatingOrFailed");
    yield* supported(podReplacementPolicy, `${field}.podReplacementPolicy`);
  }
  if (!podFailurePolicy) return;
  const rules = podFailurePolicy.rules ?? [];
  const containers = new Set(Array.from(containersOf(template.spec), ([{ name }]) => name));
  yield* atMost(MAX_RULES)(rules, `${field}.podFailurePolicy.rules`);
  for (const [i, rule] of rules.entries()) {
    const at = `${field}.podFailurePolicy.rules[${i}]`;
    const container = rule.onExitCodes?.containerName;
    yield* failureRule(rule, at);
    if (rule.action === "FailIndex" && backoffLimitPerIndex === undefined) {
      yield invalid(`${at}.action`, rule.action, "requires the backoffLimitPerIndex to be set");
    }
    if (container !== undefined && !containers.has(container)) {
      yield invalid(
        `${at}.onExitCodes.containerName`,
        container,
        "must be one of the container or initContainer names in the pod template",
      );
    }
  }
}

function* validateSuccessRule(
  { succeededIndexes, succeededCount }: SuccessPolicyRule,
  completions: number,
  field: string,
): FieldErrors {
  if (succeededIndexes === undefined && succeededCount === undefined) {
    yield required(field, "at least one of succeededCount or succeededIndexes must be specified");
  }
  const intervals = parseIndexes(succeededIndexes, completions);
  if ((succeededIndexes?.length ?? 0) > MAX_INDEXES_LENGTH)
    yield tooLong(`${field}.succeededIndexes`, MAX_INDEXES_LENGTH);
  if (!intervals) yield invalid(`${field}.succeededIndexes`, succeededIndexes, INDEXES_FORMAT);
  if (succeededCount === undefined) return;
  const at = `${field}.succeededCount`;
  const most = succeededIndexes === undefined ? completions : countIndexes(intervals ?? []);
  yield* nonNegative(succeededCount, at);
  if (succeededCount > most)
    yield invalid(at, succeededCount, `must be less than or equal to ${most} (the number of indexes that can succeed)`);
}

export function* validateSuccessPolicy(
  { successPolicy, completionMode, completions = 0 }: JobSpec,
  field: string,
): FieldErrors {
  if (!successPolicy) return;
  const at = `${field}.successPolicy`;
  if (completionMode !== "Indexed") return yield invalid(at, successPolicy, "requires indexed completion mode");
  const rules = successPolicy.rules ?? [];
  if (!rules.length)
    yield required(`${at}.rules`, "at least one rules must be specified when the successPolicy is specified");
  yield* atMost(MAX_RULES)(rules, `${at}.rules`);
  for (const [i, rule] of rules.entries()) yield* validateSuccessRule(rule, completions, `${at}.rules[${i}]`);
}
