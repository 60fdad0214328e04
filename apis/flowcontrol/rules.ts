import {
  disallowed,
  type FieldErrors,
  invalid,
  matches,
  notSupported,
  required,
  type TextRule,
} from "../../machinery/field-errors.ts";
import { dnsLabel, dnsSubdomain } from "../../machinery/names.ts";
import type {
  NonResourcePolicyRule,
  PolicyRulesWithSubjects,
  ResourcePolicyRule,
  Subject,
} from "../generated/flowcontrol.v1.ts";
import { checkEach, eachMatches } from "../shared/checks.ts";

const VERBS = ["create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];
const PARTS = { ServiceAccount: "serviceAccount", User: "user", Group: "group" } as const;

type Texts = readonly string[] | null;

function* validateSubject(subject: Subject, field: string): FieldErrors {
  const { kind, serviceAccount } = subject;
  if (!Object.hasOwn(PARTS, kind)) {
    yield notSupported(`${field}.kind`, kind, Object.keys(PARTS).sort());
    return;
  }
  for (const [owner, part] of Object.entries(PARTS)) {
    const [value, at] = [subject[part], `${field}.${part}`];
    if (owner !== kind && value) yield disallowed(at, `${part} is forbidden when subject kind is not '${owner}'`);
    if (owner === kind && !value) yield required(at, `${part} is required when subject kind is '${owner}'`);
    if (owner === kind && value && !value.name) yield required(`${at}.name`);
  }
  if (kind !== "ServiceAccount" || !serviceAccount) return;
  const { name, namespace } = serviceAccount;
  if (name && name !== "*") yield* matches(name, dnsSubdomain, `${field}.serviceAccount.name`);
  if (namespace) yield* matches(namespace, dnsLabel, `${field}.serviceAccount.namespace`);
  else yield required(`${field}.serviceAccount.namespace`, "must specify namespace for service account");
}

/** A list of `nouns`, or a lone wildcard. With `ifEmpty`, it must be one of the two. */
function validateChoice(
  values: Texts,
  field: string,
  nouns: string,
  ifEmpty: string | undefined,
  validateItems?: (items: readonly string[]) => FieldErrors,
): FieldErrors {
  if (!values?.length) return ifEmpty ? [required(field, ifEmpty)] : [];
  if (!values.includes("*")) return validateItems?.(values) ?? [];
  return values.length > 1 ? [invalid(field, [...values], `if '*' is present, must not specify other ${nouns}`)] : [];
}

function validateVerbs(verbs: Texts, field: string): FieldErrors {
  return validateChoice(verbs, field, "verbs", "verbs must contain at least one value", (items) =>
    items.every((verb) => VERBS.includes(verb)) ? [] : [notSupported(field, [...items], VERBS)],
  );
}

const namespaceName: TextRule = (text) =>
  dnsLabel(text).map((complaint) => `each member of this list must be '*' or a DNS-1123 label; ${complaint}`);

function* validateResourceRule(rule: ResourcePolicyRule, field: string): FieldErrors {
  const needs = (what: string): string => `resource rules must supply at least one ${what}`;
  const ifNone = "resource rules that are not cluster scoped must supply at least one namespace";
  yield* validateVerbs(rule.verbs, `${field}.verbs`);
  yield* validateChoice(rule.apiGroups, `${field}.apiGroups`, "api groups", needs("api group"));
  yield* validateChoice(rule.resources, `${field}.resources`, "resources", needs("resource"));
  const at = `${field}.namespaces`;
  yield* validateChoice(rule.namespaces, at, "namespaces", rule.clusterScope ? undefined : ifNone, (items) =>
    eachMatches(items, namespaceName, at),
  );
}

const urlPattern: TextRule = (text) => {
  if (!text) return ["must not be empty"];
  if (!text.startsWith("/")) return ["must start with slash"];
  if (text.includes(" ")) return ["must not contain white-space"];
  if (text.includes("//")) return ["must not contain double slash"];
  return text.replace(/\/\*$/, "").includes("*") ? ["wildcard can only do suffix matching"] : [];
};

function* validateNonResourceRule({ verbs, nonResourceURLs }: NonResourcePolicyRule, field: string): FieldErrors {
  const at = `${field}.nonResourceURLs`;
  yield* validateVerbs(verbs, `${field}.verbs`);
  yield* validateChoice(
    nonResourceURLs,
    at,
    "non-resource URLs",
    "nonResourceURLs must contain at least one value",
    (items) => eachMatches(items, urlPattern, at),
  );
}

export function* validateRule(
  { subjects, resourceRules, nonResourceRules }: PolicyRulesWithSubjects,
  field: string,
): FieldErrors {
  if (!subjects?.length) yield required(`${field}.subjects`, "subjects must contain at least one value");
  yield* checkEach(subjects, `${field}.subjects`, validateSubject);
  if (!resourceRules?.length && !nonResourceRules?.length)
    yield required(field, "at least one of resourceRules and nonResourceRules has to be non-empty");
  yield* checkEach(resourceRules, `${field}.resourceRules`, validateResourceRule);
  yield* checkEach(nonResourceRules, `${field}.nonResourceRules`, validateNonResourceRule);
}
