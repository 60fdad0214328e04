import { nonNegative } from "../../machinery/field-errors.ts";
import type { Condition } from "../../machinery/generated/meta.v1.ts";
import { qualifiedName } from "../../machinery/names.ts";
import {
  all,
  among,
  atMostBytes,
  distinct,
  each,
  filled,
  holds,
  needs,
  type Rule,
  shape,
  text,
} from "./combinators.ts";

const reason = holds<string>(
  (value) => /^[A-Za-z]([\w,:]*\w)?$/.test(value),
  "a condition reason must start with a letter, hold only letters, digits and '_,:', and not end with ',' or ':'",
);

/** A list of `meta.v1.Condition`. */
export const conditions: Rule<readonly Condition[]> = all(
  distinct(({ type }) => type, ".type"),
  each(
    shape(
      {
        type: text(qualifiedName),
        status: among("False", "True", "Unknown"),
        observedGeneration: nonNegative,
        reason: filled(all(reason, atMostBytes(1024))),
        message: atMostBytes(32 * 1024),
      },
      needs("lastTransitionTime"),
    ),
  ),
);
