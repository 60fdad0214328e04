// Permission claims: a provider's requests for kinds that it does not export, and a consumer's answers.

import { type FieldErrors, invalid, oneOf, required } from "../../machinery/field-errors.ts";
import type { JsonObject } from "../../machinery/json.ts";
import { qualified } from "../../machinery/object.ts";
import { ALL_VERBS } from "../../machinery/resource.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import { toSelector, validateLabelSelector } from "../../machinery/selectors/selector.ts";
import { uniqueness } from "../shared/checks.ts";
import { EVERY_OBJECT } from "./acceptance.ts";
import { anyObject, flag, listOf, objectOf, text, UNSUPPORTED, unsupported } from "./fields.ts";
import type { AnsweredClaim, Claim, ClaimSelector, OfferedClaim } from "./types.ts";

const MAX_CLAIMS = 64;

const SELECTOR = objectOf(
  {
    matchAll: flag("Every object of the resource."),
    matchLabels: { type: "object", additionalProperties: text() },
    matchExpressions: listOf(objectOf({ key: text(), operator: text(), values: listOf(text()) }, ["key", "operator"])),
  },
  undefined,
  "Which objects the claim covers: all, or those with some labels.",
);

export const STATE: Schema = { ...text("The consumer's answer."), enum: ["Accepted", "Rejected"] };

const CLAIM = {
  group: { ...text("Empty for the core group."), default: "" },
  resource: text("The plural name of a built-in resource."),
  verbs: listOf(text(), "What the provider may do. * stands for every verb."),
  identityHash: text(UNSUPPORTED),
};

function claimsOf(description: string, more: Record<string, Schema>, needed: string[]): Schema {
  return { ...listOf(objectOf({ ...CLAIM, ...more }, ["resource", ...needed]), description), maxItems: MAX_CLAIMS };
}

export const OFFERED_CLAIMS = claimsOf(
  "The built-in resources that the provider asks for.",
  { defaultSelector: SELECTOR },
  ["verbs"],
);
export const APPLIED_CLAIMS = claimsOf("What is both asked for and accepted.", { selector: SELECTOR }, []);
export const ANSWERED_CLAIMS = claimsOf("The answers to the export's claims.", { selector: SELECTOR, state: STATE }, [
  "verbs",
  "selector",
  "state",
]);

/** v1alpha1 has only `all`. It shows the later fields too, so that reading and writing back widens no claim. */
export function olderClaims({ items, ...list }: Schema): Schema {
  const older = { all: flag("Every object, with every verb."), resourceSelector: listOf(anyObject(), UNSUPPORTED) };
  const needed = items?.required?.filter((name) => name !== "verbs" && name !== "selector");
  return { ...list, items: objectOf({ ...items?.properties, ...older }, needed) };
}

type AnyClaim = Claim & Partial<AnsweredClaim & OfferedClaim> & { all?: boolean; resourceSelector?: JsonObject[] };

export function asOlderClaim(claim: AnyClaim): JsonObject {
  const { verbs, selector = EVERY_OBJECT, defaultSelector, ...rest } = claim;
  return verbs.includes("*") && selector.matchAll && !defaultSelector ? { ...rest, all: true } : claim;
}

export function asNewerClaim({ all, ...claim }: AnyClaim): JsonObject {
  if (!all) return claim;
  return { ...claim, verbs: claim.verbs ?? ["*"], selector: claim.selector ?? (claim.state && EVERY_OBJECT) };
}

function* validateSelector(selector: ClaimSelector | undefined, field: string): FieldErrors {
  if (!selector) return;
  yield* validateLabelSelector(selector, field);
  if (Boolean(selector.matchAll) === toSelector(selector).length > 0)
    yield invalid(field, selector, "must have either matchAll, or labels to match");
}

export function* validateClaims(claims: readonly AnyClaim[] = [], list = "spec.permissionClaims"): FieldErrors {
  const unique = uniqueness();
  for (const [i, claim] of claims.entries()) {
    const field = `${list}[${i}]`;
    yield* unique(qualified(claim.resource, claim.group), field);
    yield* unsupported(claim.identityHash, `${field}.identityHash`);
    yield* unsupported(claim.resourceSelector?.length, `${field}.resourceSelector`);
    if (!claim.verbs?.length) yield required(`${field}.verbs`, "in v1alpha1, all: true stands for every verb");
    for (const verb of claim.verbs ?? []) yield* oneOf(verb, ["*", ...ALL_VERBS], `${field}.verbs`);
    if (claim.state && !claim.selector) yield required(`${field}.selector`);
    yield* validateSelector(claim.selector, `${field}.selector`);
    yield* validateSelector(claim.defaultSelector, `${field}.defaultSelector`);
  }
}
