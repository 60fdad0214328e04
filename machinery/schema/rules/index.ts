export { checkRules } from "./check.ts";
export { evaluateDefault, evaluateRules } from "./evaluate.ts";
