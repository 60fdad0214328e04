import { defineScalarTag, dump, FAILSAFE_SCHEMA, NOT_RESOLVED } from "js-yaml";
import type { Json } from "../json.ts";
import { readPlainScalar } from "./yaml-scalars.ts";

/** Text that other YAML readers would not take for a string: dates, base 60, and the merge and value keys. */
const SPECIAL_ELSEWHERE = /^(?:\d{4}-\d\d?-\d\d?(?:$|[Tt ])|[+-]?\d[\d_]*:[\d:._]+$|<<$|=$)/;

/** Block style with sorted keys, as Kubernetes prints. */
export function encodeYaml(value: unknown): string {
  const notText = defineScalarTag<Json>("!plain", {
    implicit: true,
    resolve: (text) => (readPlainScalar(text) !== text || SPECIAL_ELSEWHERE.test(text) ? text : NOT_RESOLVED),
    identify: (item) => item === null || ["boolean", "number", "bigint"].includes(typeof item),
    represent: String,
  });
  const schema = FAILSAFE_SCHEMA.withTags(notText);
  return dump(value, { schema, sortKeys: true, seqNoIndent: true, noRefs: true, lineWidth: -1, quoteStyle: "double" });
}
